allot_test(store_test allot_store)
