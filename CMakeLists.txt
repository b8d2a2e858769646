cmake_minimum_required(VERSION 3.18)
project(rdmashark VERSION 1.0.0 LANGUAGES C)

option(RDMASHARK_PLUGIN "Build the Wireshark plugin" ON)
option(RDMASHARK_RECORDER "Build rdmadump, which needs only libpcap" ON)
option(RDMASHARK_TESTS "Build the programs that the tests use" OFF)
option(RDMASHARK_WERROR "Treat warnings as errors" OFF)
option(RDMASHARK_SANITIZE "Build the plugin and rdmadump with ASan and UBSan" OFF)
option(RDMASHARK_FUZZ "Build the fuzzers; tests/fuzz/run sets the compiler flags" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE RDMASHARK_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra $<$<BOOL:${RDMASHARK_WERROR}>:-Werror>)
# A table's rows name their optional members, which older compilers take for an oversight.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 11)
  add_compile_options(-Wno-missing-field-initializers)
endif()

include(GNUInstallDirs)
set(SANITIZERS -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)

if(RDMASHARK_RECORDER)
  add_subdirectory(plugin/rdmadump)
endif()
if(RDMASHARK_PLUGIN)
  add_subdirectory(plugin)
endif()
if(RDMASHARK_TESTS)
  add_subdirectory(tests)
endif()
include(plugin/packaging/packages.cmake)

add_custom_target(uninstall COMMAND ${CMAKE_COMMAND} -P
  ${PROJECT_SOURCE_DIR}/plugin/packaging/uninstall.cmake)
