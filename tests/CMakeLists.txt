find_package(GTest REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)

add_custom_target(unit_tests) # Builds all that has the label `unit`.
set(unit_timeout 900)
if(CMAKE_CROSSCOMPILING)
  set(unit_timeout 9000)
endif()

# allot_test(NAME [IN_HALVES] DEPENDENCY...): one GoogleTest program from this folder's sources. A long one runs
# as two tests, side by side.
function(allot_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg IN_HALVES "" "")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name} PRIVATE TEST_SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  target_compile_options(${name} PRIVATE ${ALLOT_WARNINGS} -O0 -U_FORTIFY_SOURCE)
  target_link_libraries(${name} PRIVATE ${arg_UNPARSED_ARGUMENTS} GTest::gmock GTest::gtest_main ${RAPIDCHECK})
  add_dependencies(unit_tests ${name})
  set(parts ${name})
  if(arg_IN_HALVES)
    list(APPEND parts ${name}_rest)
  endif()
  list(LENGTH parts count)
  foreach(part ${parts})
    list(FIND parts ${part} index)
    add_test(NAME ${part} COMMAND ${name} --gtest_brief=1)
    set_tests_properties(${part} PROPERTIES LABELS unit TIMEOUT ${unit_timeout}
      ENVIRONMENT "RC_PARAMS=seed=1;GTEST_TOTAL_SHARDS=${count};GTEST_SHARD_INDEX=${index}")
  endforeach()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt unit/*/CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
