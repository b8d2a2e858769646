# The rdmashark command. It runs rdmadump and Wireshark's programs, and links none of Wireshark.
pkg_check_modules(COMMAND_LIBRARIES REQUIRED IMPORTED_TARGET glib-2.0 libarchive)
find_library(PCAP_LIBRARY pcap REQUIRED)

file(GLOB command_files CONFIGURE_DEPENDS *.c)
add_executable(rdmashark-command ${command_files} ../rdmadump/witness.c)
set_target_properties(rdmashark-command PROPERTIES
  OUTPUT_NAME rdmashark RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(rdmashark-command PRIVATE _FILE_OFFSET_BITS=64)
target_include_directories(rdmashark-command PRIVATE ..)
target_link_libraries(rdmashark-command PRIVATE PkgConfig::COMMAND_LIBRARIES ${PCAP_LIBRARY})

install(TARGETS rdmashark-command RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT rdmashark)
install(FILES rdmashark.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT rdmashark)
install(FILES rdmashark.bash RENAME rdmashark
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT rdmashark)
