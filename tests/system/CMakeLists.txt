# Each script here but lib.sh is a test on a real local cluster. One that calls start_cluster runs again with its
# state on PostgreSQL, unless it chooses a store itself or has a comment that starts `SQLite only:`.
file(GLOB scripts CONFIGURE_DEPENDS *.sh)
list(FILTER scripts EXCLUDE REGEX "/lib\\.sh$")
foreach(script ${scripts})
  cmake_path(GET script STEM name)
  add_test(NAME system/${name} COMMAND bash ${script})
  set(tests system/${name})
  file(READ ${script} text)
  if(text MATCHES "start_(old_)?cluster" AND NOT text MATCHES "postgres\\.bash|# SQLite only:")
    add_test(NAME postgres/${name} COMMAND ${PROJECT_SOURCE_DIR}/tests/with-postgres bash ${script})
    list(APPEND tests postgres/${name})
  endif()
  set_tests_properties(${tests} PROPERTIES
    LABELS system SKIP_RETURN_CODE 77 TIMEOUT 600 ENVIRONMENT ALLOT_BUILD=${PROJECT_BINARY_DIR})
endforeach()
