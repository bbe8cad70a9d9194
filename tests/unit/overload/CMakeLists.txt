allot_test(overload_test allot_base)
