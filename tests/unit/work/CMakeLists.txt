allot_test(work_test allot_store allot_work allot_step_gauges allot_cli_seff)
add_dependencies(work_test stand_in_nvml)
target_compile_definitions(work_test PRIVATE STAND_IN_NVML="$<TARGET_FILE:stand_in_nvml>")
add_test(NAME postgres/work_test
  COMMAND ${PROJECT_SOURCE_DIR}/tests/with-postgres $<TARGET_FILE:work_test> --gtest_brief=1 --gtest_filter=WorkReportTest.*)
set_tests_properties(postgres/work_test PROPERTIES
  LABELS unit SKIP_RETURN_CODE 77 TIMEOUT ${unit_timeout} ENVIRONMENT ALLOT_BUILD=${PROJECT_BINARY_DIR})
