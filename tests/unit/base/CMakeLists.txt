allot_test(base_test allot_base)
