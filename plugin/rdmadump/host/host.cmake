# The host's state. Only the program that reads it needs rdma-core's libraries, so the rest of
# rdmadump builds and runs without them.
rdmadump_source(host host/host_source.c host/processes.c host/reader_link.c)

pkg_check_modules(HOST_READER IMPORTED_TARGET libibverbs libibumad libnl-3.0)
if(HOST_READER_FOUND)
  file(GLOB reader_files CONFIGURE_DEPENDS host/reader/*.c)
  rdmadump_program(rdmadump-host ${reader_files} facts.c)
  target_link_libraries(rdmadump-host PRIVATE PkgConfig::HOST_READER ${CMAKE_DL_LIBS})
  pkg_check_modules(MLX5 IMPORTED_TARGET libmlx5)
  if(MLX5_FOUND)
    target_compile_definitions(rdmadump-host PRIVATE HAVE_MLX5)
    target_link_libraries(rdmadump-host PRIVATE PkgConfig::MLX5)
  endif()
else()
  message(STATUS "rdmadump will not record adapters, which needs libibverbs, libibumad and libnl")
endif()
