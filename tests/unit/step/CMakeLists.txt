allot_test(step_test allot_step)
