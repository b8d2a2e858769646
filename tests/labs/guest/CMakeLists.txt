pkg_check_modules(RDMA REQUIRED IMPORTED_TARGET libibverbs librdmacm)

add_executable(mistakes
  mistakes/connections.c mistakes/main.c mistakes/memory.c mistakes/queues.c)
add_executable(qp-moves qp_moves.c)
foreach(program mistakes qp-moves)
  target_link_libraries(${program} PRIVATE PkgConfig::RDMA)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
