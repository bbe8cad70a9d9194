# Each suite's expected output was printed by real Slurm. The cases act as several users, so they need root.
file(GLOB configs CONFIGURE_DEPENDS cases/*/slurm.conf)
foreach(config ${configs})
  cmake_path(GET config PARENT_PATH folder)
  cmake_path(GET folder FILENAME suite)
  add_test(
    NAME conformance_${suite}
    COMMAND sh -c [[ [ "$(id -u)" = 0 ] && exec "$@"; echo "skipped: the cases act as several users, which needs root"; exit 77]]
            sh ${CMAKE_CURRENT_SOURCE_DIR}/run --with $<TARGET_FILE:allot> ${suite})
  set_tests_properties(conformance_${suite} PROPERTIES LABELS conformance SKIP_RETURN_CODE 77 TIMEOUT 900)
endforeach()
