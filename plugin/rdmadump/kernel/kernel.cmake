# `rdmadump -p` and `--all`. Without libbpf and clang the options remain, and say what is missing.
option(RDMASHARK_BPF "Build rdmadump -p and --all, if libbpf and clang are installed" ON)
if(RDMASHARK_BPF)
  pkg_check_modules(LIBBPF QUIET IMPORTED_TARGET libbpf>=1.0)
  find_program(BPF_CLANG clang)
endif()

if(RDMASHARK_BPF AND LIBBPF_FOUND AND BPF_CLANG)
  set(probes ${CMAKE_CURRENT_BINARY_DIR}/probes.bpf)
  file(GLOB probe_files CONFIGURE_DEPENDS kernel/bpf/*.[ch] kernel/events.h buffers.h uapi.h ../abi/*.h)
  list(TRANSFORM LIBBPF_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE libbpf_includes)
  # -g gives the BTF by which libbpf fits the probes to the kernel that it finds.
  add_custom_command(OUTPUT ${probes} DEPENDS ${probe_files} VERBATIM
    COMMAND ${BPF_CLANG} --target=bpf -mcpu=v3 -ffreestanding -O2 -g -Wall
      -ffile-prefix-map=${PROJECT_SOURCE_DIR}=. -fdebug-compilation-dir=.
      -I${PROJECT_SOURCE_DIR}/plugin ${libbpf_includes}
      -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
      -c ${CMAKE_CURRENT_SOURCE_DIR}/kernel/bpf/probes.c -o ${probes})

  file(GLOB kernel_files CONFIGURE_DEPENDS kernel/*.c)
  rdmadump_source(kernel ${kernel_files} ${probes})
  set_source_files_properties(kernel/attach.c PROPERTIES
    OBJECT_DEPENDS ${probes} COMPILE_DEFINITIONS PROBES_FILE="${probes}")
  set_source_files_properties(kernel/kernel_source.c PROPERTIES COMPILE_DEFINITIONS HAVE_PROBES)
  target_link_libraries(rdmadump PRIVATE PkgConfig::LIBBPF)
else()
  rdmadump_source(kernel kernel/kernel_source.c)
  message(STATUS "rdmadump will lack -p and --all, which need libbpf 1.0 and clang")
endif()
