# The writer's part in recording completions, refusals and callers. Without elfutils a caller is a
# library and an offset.
rdmadump_source(library library/library_source.c library/callers.c library/flushes.c)

pkg_check_modules(ELFUTILS IMPORTED_TARGET libdw)
if(ELFUTILS_FOUND)
  target_sources(rdmadump PRIVATE library/symbols.c)
  target_link_libraries(rdmadump PRIVATE PkgConfig::ELFUTILS)
else()
  target_sources(rdmadump PRIVATE library/no_symbols.c)
  message(STATUS "rdmadump will not name functions and lines, which needs elfutils' libdw")
endif()
