add_subdirectory(gauges)
allot_library(allot_step allot_base allot_model allot_proto allot_step_gauges)

allot_program(allot-step QUICK_START allot_step)
