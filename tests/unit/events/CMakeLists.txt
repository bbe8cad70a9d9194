allot_test(events_test allot_store_events)
add_test(NAME postgres/events_test COMMAND ${PROJECT_SOURCE_DIR}/tests/with-postgres $<TARGET_FILE:events_test> --gtest_brief=1)
set_tests_properties(postgres/events_test PROPERTIES
  LABELS unit SKIP_RETURN_CODE 77 TIMEOUT ${unit_timeout} ENVIRONMENT ALLOT_BUILD=${PROJECT_BINARY_DIR})
