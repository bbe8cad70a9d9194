# Each suite's expected output was printed by real Slurm. The cases act as several users, so they need root.
set(as_root [[ [ "$(id -u)" = 0 ] && exec "$@"; echo "skipped: the cases act as several users, which needs root"; exit 77]])
set(run ${CMAKE_CURRENT_SOURCE_DIR}/run)
file(GLOB configs CONFIGURE_DEPENDS cases/*/slurm.conf)
foreach(config ${configs})
  cmake_path(GET config PARENT_PATH folder)
  cmake_path(GET folder FILENAME suite)
  add_test(NAME conformance_${suite} COMMAND sh -c "${as_root}" sh ${run} --with $<TARGET_FILE:allot> ${suite})
  add_test(NAME postgres/conformance_${suite}
           COMMAND sh -c "${as_root}" sh ${PROJECT_SOURCE_DIR}/tests/with-postgres
                   ${run} --with ${CMAKE_CURRENT_SOURCE_DIR}/on-postgres ${suite})
  set_tests_properties(conformance_${suite} postgres/conformance_${suite} PROPERTIES
    LABELS conformance SKIP_RETURN_CODE 77 TIMEOUT 900 ENVIRONMENT ALLOT_BUILD=${PROJECT_BINARY_DIR})
endforeach()
