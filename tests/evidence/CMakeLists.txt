pkg_check_modules(VERBS REQUIRED IMPORTED_TARGET libibverbs)

add_library(verbs-layouts OBJECT layouts.c)
target_include_directories(verbs-layouts PRIVATE ${PROJECT_SOURCE_DIR}/plugin)

# Optimised, so that the header's functions are inlined, as they are in real programs.
add_executable(failing failing.c)
target_link_libraries(failing PRIVATE PkgConfig::VERBS)
add_executable(failing-dlvsym failing.c)
target_compile_definitions(failing-dlvsym PRIVATE OPEN_LIBRARY)
target_link_libraries(failing-dlvsym PRIVATE ${CMAKE_DL_LIBS})
find_package(Threads REQUIRED)
add_executable(planted planted.c)
target_link_libraries(planted PRIVATE mlx5 PkgConfig::VERBS Threads::Threads ${CMAKE_DL_LIBS})
foreach(program failing failing-dlvsym planted)
  target_compile_options(${program} PRIVATE -g -O2)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
