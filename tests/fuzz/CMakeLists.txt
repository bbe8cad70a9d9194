# Each NAME_fuzz.cpp is a libFuzzer entry, with seeds in corpus/NAME, and a unit test. In Clang's sanitizer build
# the test is a brief run of libFuzzer, and elsewhere it replays the seeds. scripts/fuzz fuzzes for longer.

# The libraries of the folders under src whose headers `source` includes.
function(libraries_included_by source result)
  file(STRINGS ${source} includes REGEX "^#include \".+/.+\"")
  list(TRANSFORM includes REPLACE "^#include \"(.+)/.+\".*" "\\1" OUTPUT_VARIABLE folders)
  set(libraries allot_base)
  foreach(folder ${folders})
    get_directory_property(targets DIRECTORY ${PROJECT_SOURCE_DIR}/src/${folder} BUILDSYSTEM_TARGETS)
    list(FILTER targets INCLUDE REGEX "^allot_")
    list(APPEND libraries ${targets})
  endforeach()
  set(${result} ${libraries} PARENT_SCOPE)
endfunction()

if(ALLOT_LIBFUZZER)
  add_library(fuzz_main INTERFACE)
  target_link_options(fuzz_main INTERFACE -fsanitize=fuzzer)
else()
  add_library(fuzz_main OBJECT replay.cpp)
  target_compile_options(fuzz_main PRIVATE ${ALLOT_WARNINGS})
  target_link_libraries(fuzz_main PRIVATE allot_base)
endif()
add_custom_target(fuzzers)
add_dependencies(unit_tests fuzzers)

file(GLOB entries CONFIGURE_DEPENDS *_fuzz.cpp)
foreach(entry ${entries})
  cmake_path(GET entry STEM name)
  libraries_included_by(${entry} libraries)
  add_executable(${name} ${entry})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzzers)
  target_compile_options(${name} PRIVATE ${ALLOT_WARNINGS})
  target_link_libraries(${name} PRIVATE fuzz_main ${libraries})
  add_dependencies(fuzzers ${name})

  string(REGEX REPLACE "_fuzz$" "" subject ${name})
  file(GLOB seeds CONFIGURE_DEPENDS corpus/${subject}/*)
  if(ALLOT_LIBFUZZER)
    # A fixed seed and no corpus that grows, so that runs are alike. With an entry as large as the core, the
    # entropic schedule would take four fifths of the time.
    list(JOIN seeds , seeds)
    add_test(NAME ${name} COMMAND ${name} -seed=1 -runs=100000 -max_total_time=4 -timeout=60 -verbosity=0
                                  -print_funcs=0 -entropic=0 -seed_inputs=${seeds})
  else()
    add_test(NAME ${name} COMMAND ${name} /dev/null ${seeds})
  endif()
  set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 120)
endforeach()
