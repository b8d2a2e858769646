# Installs the plugin, the profile and the extcap link. Wireshark does not search a prefix, so this
# runs at install time and asks tshark for the folders that go with the prefix in use.
# SPDX-License-Identifier: GPL-2.0-or-later

execute_process(COMMAND ${TSHARK} -G folders OUTPUT_VARIABLE folders ERROR_QUIET
  RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "${TSHARK} -G folders failed: ${failed}")
endif()

# Leaves the variable as it is when tshark lists no such folder.
macro(ask_tshark variable label)
  if(folders MATCHES "(^|\n)${label}:[ \t]*([^\n]+)")
    set(${variable} "${CMAKE_MATCH_2}")
  endif()
endmacro()

get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}" ABSOLUTE)
get_filename_component(home_prefix "$ENV{HOME}/.local" ABSOLUTE)
ask_tshark(programs "Program")
set(must_load TRUE)

if(prefix MATCHES "^/usr(/local)?$" OR programs STREQUAL "${prefix}/bin")
  ask_tshark(plugins "Global Plugins")
  ask_tshark(settings "Global configuration")
  ask_tshark(extcap "Extcap path")
  ask_tshark(extcap "Global Extcap path")
elseif(prefix STREQUAL home_prefix)
  set(plugins "${prefix}/lib/wireshark/plugins/${SERIES}")
  ask_tshark(settings "Personal configuration")
  set(extcap "${settings}/extcap")
  ask_tshark(extcap "Personal Extcap path")
else()
  set(plugins "${prefix}/lib/wireshark/plugins/${SERIES}")
  set(settings "${prefix}/share/wireshark")
  set(extcap "${prefix}/lib/wireshark/extcap")
  set(must_load FALSE)
endif()

# Under the series that it was built for: any other Wireshark would refuse it at every start.
get_filename_component(plugins "${plugins}" DIRECTORY)
set(plugins "${plugins}/${SERIES}/epan")

file(INSTALL "${PLUGIN}" DESTINATION "${plugins}")
file(INSTALL "${PLUGIN_SOURCE}/profile/" DESTINATION "${settings}/profiles/RDMA")
file(MAKE_DIRECTORY "$ENV{DESTDIR}${extcap}")
file(RELATIVE_PATH recorder "${extcap}" "${prefix}/${BINDIR}/rdmadump")
file(CREATE_LINK "${recorder}" "$ENV{DESTDIR}${extcap}/rdmadump" SYMBOLIC)
list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${extcap}/rdmadump")

if("$ENV{DESTDIR}" STREQUAL "")
  execute_process(
    COMMAND "${PLUGIN_SOURCE}/packaging/check-loaded" "${TSHARK}" "${plugins}/rdmashark.so"
    RESULT_VARIABLE not_loaded)
  # Not fatal at once, so that the manifest is written and `uninstall` can undo this.
  if(not_loaded AND must_load)
    message(SEND_ERROR "The plugin is installed, but tshark does not load it: see above.")
  endif()
endif()
