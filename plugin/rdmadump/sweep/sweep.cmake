# `rdmadump --sweep`. Only the program that it starts needs rdma-core's libraries, so the rest of
# rdmadump builds and runs without them.
rdmadump_source(sweep sweep/sweep_source.c)

pkg_check_modules(SWEEP IMPORTED_TARGET libibnetdisc libibmad libibumad)
if(SWEEP_FOUND)
  file(GLOB sweep_files CONFIGURE_DEPENDS sweep/*.c)
  list(FILTER sweep_files EXCLUDE REGEX sweep_source)
  rdmadump_program(rdmadump-sweep ${sweep_files})
  target_link_libraries(rdmadump-sweep PRIVATE PkgConfig::SWEEP)
else()
  message(STATUS "rdmadump will lack --sweep, which needs libibnetdisc, libibmad and libibumad")
endif()
