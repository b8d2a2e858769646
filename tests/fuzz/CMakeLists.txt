# The fuzzers drive epan as a program does, and that interface changes with every series.
if(NOT WIRESHARK_SERIES STREQUAL "4.0")
  if(RDMASHARK_FUZZ)
    message(FATAL_ERROR "The fuzzers build against Wireshark 4.0.")
  endif()
  return()
endif()

set(harness fuzzer.c file_scope.c input.c listeners.c mutator.c)

if(NOT RDMASHARK_FUZZ)
  # Compiled all the same, for the warnings and for clang-tidy.
  add_library(fuzzer OBJECT ${harness} rewrite_fuzzer.c)
  target_compile_definitions(fuzzer PRIVATE FUZZ_TREES=true)
  target_link_libraries(fuzzer PRIVATE decoders)
  return()
endif()

foreach(name models trees)
  add_executable(fuzz-${name} ${harness})
  target_compile_definitions(fuzz-${name} PRIVATE FUZZ_TREES=$<STREQUAL:${name},trees>)
  target_link_libraries(fuzz-${name} PRIVATE decoders wiretap)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer
    LINKER:--wrap=wmem_file_scope,--wrap=p_add_proto_data,--wrap=p_get_proto_data
    LINKER:--wrap=register_init_routine,--wrap=register_cleanup_routine
    LINKER:--wrap=register_postseq_cleanup_routine
    LINKER:--wrap=register_stat_tap_ui,--wrap=register_tap_listener)
endforeach()

# In this build, rdmadump itself becomes a fuzzer.
target_sources(rdmadump PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/input.c
  ${CMAKE_CURRENT_SOURCE_DIR}/mutator.c ${CMAKE_CURRENT_SOURCE_DIR}/rewrite_fuzzer.c)
target_compile_definitions(rdmadump PRIVATE main=rdmadump_main)
target_link_options(rdmadump PRIVATE -fsanitize=fuzzer)
set_target_properties(rdmadump PROPERTIES
  OUTPUT_NAME fuzz-rewrite RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
