pkg_check_modules(RDMA QUIET IMPORTED_TARGET libibverbs librdmacm)
# tests/run installs these only for the tests that need them.
if(NOT RDMA_FOUND)
  return()
endif()

add_executable(mistakes
  mistakes/connections.c mistakes/main.c mistakes/memory.c mistakes/queues.c)
add_executable(qp-moves qp_moves.c)
add_executable(two-ends two_ends/endpoint.c two_ends/main.c)
foreach(program mistakes qp-moves two-ends)
  target_link_libraries(${program} PRIVATE PkgConfig::RDMA)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
# Findings name the line that made a call.
target_compile_options(mistakes PRIVATE -g)
target_compile_options(two-ends PRIVATE -g)
