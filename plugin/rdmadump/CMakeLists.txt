# rdmadump and its preload library. They need libc and libpcap, and nothing of Wireshark's.
find_path(PCAP_INCLUDE_DIR pcap/pcap.h REQUIRED)
find_library(PCAP_LIBRARY pcap REQUIRED)
find_package(Threads REQUIRED)
include_directories(..)

file(GLOB preload_files CONFIGURE_DEPENDS preload/*.c)
add_library(rdmadump-preload MODULE ${preload_files})
set_target_properties(rdmadump-preload PROPERTIES
  C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# It defines open and read, which these macros rename or wrap, and it is loaded into programs
# that have no sanitizer runtime.
target_compile_options(rdmadump-preload PRIVATE -fno-sanitize=all)
set_source_files_properties(preload/hooks.c PROPERTIES
  COMPILE_OPTIONS "-U_FORTIFY_SOURCE;-U_FILE_OFFSET_BITS;-U_TIME_BITS")
# Lazy binding would run the dynamic loader inside a signal handler or a child of vfork.
target_link_options(rdmadump-preload PRIVATE -fno-sanitize=all LINKER:-z,now LINKER:-z,defs)
add_library(rdmadump-libdl SHARED preload/link/libdl.c)
set_target_properties(rdmadump-libdl PROPERTIES OUTPUT_NAME dl SOVERSION 2)
target_compile_options(rdmadump-libdl PRIVATE -fno-sanitize=all)
target_link_options(rdmadump-libdl PRIVATE -fno-sanitize=all)
target_link_libraries(rdmadump-preload PRIVATE rdmadump-libdl)
set_target_properties(rdmadump-preload PROPERTIES SKIP_BUILD_RPATH ON)

set(library_folder ${CMAKE_INSTALL_LIBDIR}/rdmadump)
file(RELATIVE_PATH library_from_binary
  ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/rdmadump)

file(GLOB recorder_files CONFIGURE_DEPENDS *.c)
add_executable(rdmadump ${recorder_files})
set_target_properties(rdmadump PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(rdmadump PRIVATE _FILE_OFFSET_BITS=64
  LIBRARY_NAME="$<TARGET_FILE_NAME:rdmadump-preload>"
  LIBRARY_FROM_BINARY="${library_from_binary}")
target_include_directories(rdmadump PRIVATE ${PCAP_INCLUDE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(rdmadump PRIVATE ${PCAP_LIBRARY})
add_dependencies(rdmadump rdmadump-preload)
if(RDMASHARK_SANITIZE)
  # Static, since the tests start it with other libraries preloaded.
  target_compile_options(rdmadump PRIVATE ${SANITIZERS})
  target_link_options(rdmadump PRIVATE ${SANITIZERS} -static-libasan -static-libubsan)
endif()

# Adds files to rdmadump that define `const struct source <name>_source`: see source.h.
function(rdmadump_source name)
  target_sources(rdmadump PRIVATE ${ARGN})
  set(source_list "${source_list}SOURCE(${name})\n" PARENT_SCOPE)
endfunction()

# A program that rdmadump starts, so that only it needs the libraries that it is then linked with.
function(rdmadump_program name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  if(RDMASHARK_SANITIZE)
    # Not ASan, which cannot start behind a preloaded library.
    target_compile_options(${name} PRIVATE ${SANITIZERS} -fno-sanitize=address)
    target_link_options(${name} PRIVATE ${SANITIZERS} -fno-sanitize=address)
  endif()
  add_dependencies(rdmadump ${name})
  install(TARGETS ${name} RUNTIME DESTINATION ${library_folder} COMPONENT rdmadump)
endfunction()

# Each source's folder has a fragment that looks for its optional libraries and calls that.
find_package(PkgConfig)
file(GLOB fragments CONFIGURE_DEPENDS */*.cmake)
foreach(fragment ${fragments})
  include(${fragment})
endforeach()
file(CONFIGURE OUTPUT source_list.h CONTENT "${source_list}")

install(TARGETS rdmadump RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT rdmadump)
install(TARGETS rdmadump-preload LIBRARY DESTINATION ${library_folder} COMPONENT rdmadump)
install(FILES rdmadump.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT rdmadump)
install(FILES rdmadump.bash RENAME rdmadump
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT rdmadump)
