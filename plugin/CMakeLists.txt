find_package(PkgConfig REQUIRED)
pkg_check_modules(WIRESHARK IMPORTED_TARGET GLOBAL wireshark>=3.4)
if(NOT WIRESHARK_FOUND)
  message(FATAL_ERROR "The plugin needs the headers of Wireshark 3.4 or later (libwireshark-dev). "
    "To build rdmadump alone, add -DRDMASHARK_PLUGIN=OFF.")
endif()
string(REGEX MATCH "^([0-9]+)\\.([0-9]+)" WIRESHARK_SERIES "${WIRESHARK_VERSION}")
# Not every distribution's 3.4 has ws_version.h.
set_property(TARGET PkgConfig::WIRESHARK APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS
  WIRESHARK_VERSION_MAJOR=${CMAKE_MATCH_1} WIRESHARK_VERSION_MINOR=${CMAKE_MATCH_2})
set(WIRESHARK_SERIES ${WIRESHARK_SERIES} PARENT_SCOPE)

find_library(CSV_LIBRARY csv REQUIRED)

# Objects, so that the fuzzers can link the same code.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  abi/*.c base/*.c dissect/*.c model/*.c checks/*.c reports/*.c protocols/*.c)
add_library(decoders OBJECT plugin.c ${sources})
target_include_directories(decoders PUBLIC .)
target_link_libraries(decoders PUBLIC PkgConfig::WIRESHARK wsutil ${CSV_LIBRARY} m)
set_target_properties(decoders PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

add_library(rdmashark MODULE)
target_link_libraries(rdmashark PRIVATE decoders)
set_target_properties(rdmashark PROPERTIES
  PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins/${WIRESHARK_SERIES}/epan)

if(RDMASHARK_SANITIZE)
  target_compile_options(decoders PUBLIC ${SANITIZERS})
  target_link_options(decoders PUBLIC ${SANITIZERS})
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
    OUTPUT_VARIABLE SANITIZER_RUNTIME OUTPUT_STRIP_TRAILING_WHITESPACE)
else()
  target_link_options(rdmashark PRIVATE LINKER:--no-undefined)
endif()

# Each packet passes through these files in many small steps. They are optimised together when the
# plugin is linked, so that those steps can be inlined.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT RDMASHARK_SANITIZE AND NOT RDMASHARK_FUZZ)
  file(GLOB packet_sources base/*.c dissect/transport/*.c dissect/mad/*.c model/fabric/*.c checks/fabric/*_checks.c checks/fabric/unresponsive.c protocols/ibmad.c reports/fabric/mad_tree.c model/connections/flow*.c)
  set_source_files_properties(${packet_sources} model/connections/streams.c model/frame_log.c
    checks/finding.c reports/finding_tree.c reports/connections/packet_tree.c
    protocols/connections.c protocols/rdma.c protocols/wire.c PROPERTIES COMPILE_OPTIONS -flto)
  target_link_options(rdmashark PRIVATE -flto -flto-partition=one)
endif()

add_subdirectory(command)

find_program(TSHARK tshark REQUIRED)
get_filename_component(WIRESHARK_PROGRAMS ${TSHARK} DIRECTORY)
foreach(PROGRAM tshark wireshark)
  configure_file(packaging/with-plugin.in ${PROJECT_BINARY_DIR}/${PROGRAM} @ONLY)
endforeach()

install(CODE "
  set(PLUGIN \"$<TARGET_FILE:rdmashark>\")
  set(PLUGIN_SOURCE \"${CMAKE_CURRENT_SOURCE_DIR}\")
  set(SERIES ${WIRESHARK_SERIES})
  set(TSHARK \"${TSHARK}\")
  set(BINDIR \"${CMAKE_INSTALL_BINDIR}\")
  include(\"${CMAKE_CURRENT_SOURCE_DIR}/packaging/install.cmake\")"
  COMPONENT rdmashark)
install(FILES ${PROJECT_SOURCE_DIR}/README.md TYPE DOC COMPONENT rdmashark)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC COMPONENT rdmashark)
