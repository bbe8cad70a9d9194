add_subdirectory(reconcile)
allot_library(allot_agent allot_agent_reconcile allot_net allot_step)

allot_program(allot-agent allot_agent)
add_dependencies(allot-agent allot-step)
