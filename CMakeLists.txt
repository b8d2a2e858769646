cmake_minimum_required(VERSION 3.20)
project(rdmashark VERSION 1.0.0 LANGUAGES C)

option(RDMASHARK_PLUGIN "Build the Wireshark plugin" ON)
option(RDMASHARK_RECORDER "Build rdmadump, which needs only libpcap" ON)
option(RDMASHARK_TESTS "Build the programs that the tests use" OFF)
option(RDMASHARK_WERROR "Treat warnings as errors" OFF)
option(RDMASHARK_SANITIZE "Build the plugin with ASan and UBSan" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE RDMASHARK_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra $<$<BOOL:${RDMASHARK_WERROR}>:-Werror>)

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)

if(RDMASHARK_RECORDER AND EXISTS ${PROJECT_SOURCE_DIR}/plugin/extcap/CMakeLists.txt)
  add_subdirectory(plugin/extcap)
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
