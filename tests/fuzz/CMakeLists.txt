# The fuzzers drive epan as a program does, and that interface changes with every series.
if(NOT WIRESHARK_SERIES STREQUAL "4.0")
  if(RDMASHARK_FUZZ)
    message(FATAL_ERROR "The fuzzers build against Wireshark 4.0.")
  endif()
  return()
endif()

if(NOT RDMASHARK_FUZZ)
  # Compiled all the same, for the warnings and for clang-tidy.
  add_library(fuzzer OBJECT fuzzer.c file_scope.c)
  target_compile_definitions(fuzzer PRIVATE FUZZ_PROTOCOL="mad")
  target_link_libraries(fuzzer PRIVATE decoders)
  return()
endif()

foreach(protocol mad umad uverbs)
  add_executable(fuzz-${protocol} fuzzer.c file_scope.c)
  target_compile_definitions(fuzz-${protocol} PRIVATE FUZZ_PROTOCOL="${protocol}")
  target_link_libraries(fuzz-${protocol} PRIVATE decoders wiretap)
  target_link_options(fuzz-${protocol} PRIVATE -fsanitize=fuzzer
    LINKER:--wrap=wmem_file_scope,--wrap=p_add_proto_data,--wrap=p_get_proto_data
    LINKER:--wrap=register_init_routine,--wrap=register_cleanup_routine)
endforeach()
