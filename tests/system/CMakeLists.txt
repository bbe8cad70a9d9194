# Each script here but lib.sh is a test on a real local cluster.
file(GLOB scripts CONFIGURE_DEPENDS *.sh)
list(FILTER scripts EXCLUDE REGEX "/lib\\.sh$")
foreach(script ${scripts})
  cmake_path(GET script STEM name)
  add_test(NAME system/${name} COMMAND bash ${script})
  set_tests_properties(system/${name} PROPERTIES
    LABELS system SKIP_RETURN_CODE 77 TIMEOUT 600 ENVIRONMENT ALLOT_BUILD=${PROJECT_BINARY_DIR})
endforeach()
