# A stand-in for the kernel, and a program that calls it in awkward ways.
find_package(Threads REQUIRED)

add_library(fake-kernel MODULE fake_kernel.c)
target_compile_options(fake-kernel PRIVATE -U_FORTIFY_SOURCE)

add_executable(caller caller.c caller_bad.c caller_kernel.c caller_processes.c caller_signals.c
  caller_threads.c)
target_link_libraries(caller PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

add_executable(static-program static_program.c)
target_link_options(static-program PRIVATE -static)

add_executable(io-cost io_cost.c)
target_link_libraries(io-cost PRIVATE ${CMAKE_DL_LIBS})

add_library(bound-deeply MODULE bound_deeply.c)

add_executable(sanitized-program sanitized_program.c)
target_compile_options(sanitized-program PRIVATE -fsanitize=address)
target_link_options(sanitized-program PRIVATE -fsanitize=address)

# The guest's mistakes again, with libibverbs and its provider for soft-RoCE inside.
pkg_check_modules(STATIC_RDMA QUIET librdmacm libnl-route-3.0)
if(NOT STATIC_RDMA_FOUND)
  return()
endif()
pkg_get_variable(rdma_libraries libibverbs libdir)
file(GLOB static_rxe ${rdma_libraries}/librxe-rdmav*.a)
file(GLOB mistake_files ../labs/guest/mistakes/*.c)
add_executable(static-mistakes ${mistake_files})
target_link_options(static-mistakes PRIVATE -static LINKER:--undefined=verbs_provider_rxe)
target_link_libraries(static-mistakes PRIVATE rdmacm ${static_rxe} ibverbs nl-route-3 nl-3 m)
