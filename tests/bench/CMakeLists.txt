add_library(fixed-seeds MODULE fixed_seeds.c)
set_target_properties(fixed-seeds PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
