add_executable(store_bench store_bench.cpp)
set_target_properties(store_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
target_compile_options(store_bench PRIVATE ${ALLOT_WARNINGS})
target_link_libraries(store_bench PRIVATE allot_store Threads::Threads)
