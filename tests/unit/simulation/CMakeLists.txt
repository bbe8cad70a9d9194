allot_test(simulation_test fault_simulation)
add_dependencies(simulation_test simulate_faults)
target_compile_definitions(simulation_test PRIVATE SIMULATE_FAULTS="$<TARGET_FILE:simulate_faults>")
