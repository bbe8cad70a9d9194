allot_test(step_test allot_step)
add_dependencies(step_test allot-step)
target_compile_definitions(step_test PRIVATE STEP_PROGRAM="$<TARGET_FILE:allot-step>")
