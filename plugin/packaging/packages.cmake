# `cpack -G DEB` and `cpack -G RPM`: one package for the plugin and one for rdmadump.
# SPDX-License-Identifier: GPL-2.0-or-later

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The rdmashark developers")
set(CPACK_PACKAGE_VENDOR "The rdmashark developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "InfiniBand management and RDMA verbs for Wireshark")
set(CPACK_STRIP_FILES ON)
# Wireshark's folders are absolute, so the packages are not relocatable.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_PACKAGE_RELOCATABLE OFF)

set(CPACK_COMPONENT_RDMASHARK_DESCRIPTION
  "A Wireshark plugin, and a command that says what is wrong with an RDMA\nprogram, host, wire or fabric.")
set(CPACK_COMPONENT_RDMADUMP_DESCRIPTION
  "Records a program's verbs calls and management datagrams in a pcap file.\nIt needs neither root nor Wireshark.")

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_RDMADUMP_PACKAGE_NAME rdmadump)
set(CPACK_DEBIAN_RDMASHARK_PACKAGE_NAME rdmashark)
set(CPACK_DEBIAN_RDMASHARK_PACKAGE_RECOMMENDS rdmadump)

set(CPACK_RPM_COMPONENT_INSTALL ON)
set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_LICENSE GPL-2.0-or-later)
set(CPACK_RPM_RDMADUMP_PACKAGE_NAME rdmadump)
set(CPACK_RPM_RDMASHARK_PACKAGE_NAME rdmashark)
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION /usr/share/man /usr/share/man/man1)

if(RDMASHARK_PLUGIN)
  # A plugin loads only in the series of Wireshark that it was built for.
  set(CPACK_DEBIAN_RDMASHARK_PACKAGE_DEPENDS "tshark, \
wireshark-common (>= ${WIRESHARK_SERIES}~), wireshark-common (<< ${WIRESHARK_SERIES}.999)")
  set(CPACK_RPM_RDMASHARK_PACKAGE_REQUIRES
    "wireshark-cli >= 1:${WIRESHARK_SERIES}, wireshark-cli < 1:${WIRESHARK_SERIES}.999")
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright COMPONENT rdmashark)
endif()
if(RDMASHARK_RECORDER)
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/rdmadump
    RENAME copyright COMPONENT rdmadump)
endif()

include(CPack)
