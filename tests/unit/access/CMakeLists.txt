allot_test(access_test allot_core)
