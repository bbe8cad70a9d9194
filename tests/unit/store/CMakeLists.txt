allot_test(store_test allot_store)
add_test(NAME postgres/store_test COMMAND ${PROJECT_SOURCE_DIR}/tests/with-postgres $<TARGET_FILE:store_test> --gtest_brief=1)
set_tests_properties(postgres/store_test PROPERTIES
  LABELS unit SKIP_RETURN_CODE 77 TIMEOUT ${unit_timeout} ENVIRONMENT ALLOT_BUILD=${PROJECT_BINARY_DIR})
