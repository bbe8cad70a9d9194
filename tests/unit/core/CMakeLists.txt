allot_test(core_test allot_core)
