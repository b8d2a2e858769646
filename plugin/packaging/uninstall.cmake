# Removes what the last `cmake --install` from this build folder put in place.
# SPDX-License-Identifier: GPL-2.0-or-later

if(NOT EXISTS ${CMAKE_CURRENT_BINARY_DIR}/install_manifest.txt)
  message(FATAL_ERROR "Nothing was installed from ${CMAKE_CURRENT_BINARY_DIR}.")
endif()

file(STRINGS install_manifest.txt installed ENCODING UTF-8)
foreach(path IN LISTS installed)
  message(STATUS "Removing: $ENV{DESTDIR}${path}")
  execute_process(COMMAND rm -f "$ENV{DESTDIR}${path}" COMMAND_ERROR_IS_FATAL ANY)

  # Our own folders go too, once empty: Wireshark would list an empty one as a profile.
  get_filename_component(folder "$ENV{DESTDIR}${path}" DIRECTORY)
  while(folder MATCHES "/(RDMA|rdmadump|rdmashark(/docs(/images)?)?)$")
    execute_process(COMMAND rmdir --ignore-fail-on-non-empty "${folder}" ERROR_QUIET)
    get_filename_component(folder "${folder}" DIRECTORY)
  endwhile()
endforeach()
