# allot_benchmark(NAME DEPENDENCY...): one program from NAME.cpp, left in the build folder's bench.
function(allot_benchmark name)
  add_executable(${name} ${name}.cpp)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
  target_compile_options(${name} PRIVATE ${ALLOT_WARNINGS})
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

allot_benchmark(store_bench allot_store allot_allocator Threads::Threads)
allot_benchmark(history_bench allot_store)
allot_benchmark(scheduler_bench allot_core allot_allocator)
allot_benchmark(fair_share_bench allot_core allot_allocator)
allot_benchmark(placement_bench allot_sched allot_config)

# What bench/run needs besides the product.
add_executable(load_generator load/main.cpp load/submitter.cpp load/workload.cpp)
target_link_libraries(load_generator PRIVATE allot_net)
add_library(slow_sync MODULE slow_sync.cpp)
foreach(target load_generator slow_sync)
  target_compile_options(${target} PRIVATE ${ALLOT_WARNINGS})
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
endforeach()
