allot_test(filter_test allot_filter)
