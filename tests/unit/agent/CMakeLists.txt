allot_test(agent_test allot_agent allot_cert)
add_dependencies(agent_test allot-step)
target_compile_definitions(agent_test PRIVATE STEP_PROGRAM="$<TARGET_FILE:allot-step>")
