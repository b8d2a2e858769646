# `rdmadump --sweep`. Only the program that it starts needs rdma-core's libraries, so the rest of
# rdmadump builds and runs without them.
rdmadump_source(sweep sweep/sweep_source.c)

pkg_check_modules(SWEEP IMPORTED_TARGET libibnetdisc libibmad libibumad)
if(SWEEP_FOUND)
  file(GLOB sweep_files CONFIGURE_DEPENDS sweep/*.c)
  list(FILTER sweep_files EXCLUDE REGEX sweep_source)
  add_executable(rdmadump-sweep ${sweep_files})
  set_target_properties(rdmadump-sweep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(rdmadump-sweep PRIVATE PkgConfig::SWEEP)
  if(RDMASHARK_SANITIZE)
    # Not ASan, which cannot start behind a preloaded library.
    target_compile_options(rdmadump-sweep PRIVATE ${SANITIZERS} -fno-sanitize=address)
    target_link_options(rdmadump-sweep PRIVATE ${SANITIZERS} -fno-sanitize=address)
  endif()
  add_dependencies(rdmadump rdmadump-sweep)
  install(TARGETS rdmadump-sweep RUNTIME DESTINATION ${library_folder} COMPONENT rdmadump)
else()
  message(STATUS "rdmadump will lack --sweep, which needs libibnetdisc, libibmad and libibumad")
endif()
