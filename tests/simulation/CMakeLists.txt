# The seeded fault simulation: see docs/fault-simulation.md. tests/unit/simulation runs a short share of it.
allot_library(fault_simulation allot_core allot_agent_reconcile)
target_include_directories(fault_simulation PUBLIC ${PROJECT_SOURCE_DIR}/tests)

add_executable(simulate_faults main.cpp)
set_target_properties(simulate_faults PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_compile_options(simulate_faults PRIVATE ${ALLOT_WARNINGS})
target_link_libraries(simulate_faults PRIVATE fault_simulation allot_allocator)

# For scripts/break-safeguards: the same program, in which one patched source file replaces its original. With
# -fPIC the compiler inlines none of the functions that it may replace.
if(ALLOT_PATCHED_SOURCE)
  set_target_properties(allot_core allot_agent_reconcile PROPERTIES POSITION_INDEPENDENT_CODE ON)
  file(TOUCH ${ALLOT_PATCHED_SOURCE})
  add_executable(simulate_patched EXCLUDE_FROM_ALL main.cpp ${ALLOT_PATCHED_SOURCE})
  set_target_properties(simulate_patched PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests UNITY_BUILD OFF)
  set_source_files_properties(${ALLOT_PATCHED_SOURCE} PROPERTIES COMPILE_OPTIONS -O0\;-U_FORTIFY_SOURCE)
  target_link_libraries(simulate_patched PRIVATE fault_simulation allot_allocator)
  target_link_options(simulate_patched PRIVATE LINKER:--allow-multiple-definition)
endif()
