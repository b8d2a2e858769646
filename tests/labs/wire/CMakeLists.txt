pkg_check_modules(VERBS REQUIRED IMPORTED_TARGET libibverbs)

add_executable(wire-traffic traffic.c)
target_link_libraries(wire-traffic PRIVATE PkgConfig::VERBS)
set_target_properties(wire-traffic PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
