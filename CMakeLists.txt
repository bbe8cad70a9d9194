cmake_minimum_required(VERSION 3.25)
project(Allot VERSION 0.1.0 LANGUAGES CXX)

option(ALLOT_TESTS "Build the tests and benchmarks" OFF)
option(ALLOT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(ALLOT_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
option(ALLOT_FUZZ "Optimise and instrument for long runs of libFuzzer; needs Clang and ALLOT_TESTS" OFF)

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(proto)
foreach(folder base model api config sched core store net cert filter work http controller agent step mpi pam cli web sim emulator)
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/${folder}/CMakeLists.txt)
    add_subdirectory(src/${folder})
  endif()
endforeach()

if(CMAKE_CROSSCOMPILING AND CMAKE_BUILD_TYPE STREQUAL Debug) # Or the core's tests take hours under QEMU.
  foreach(part proto base model model_accounts sched sched_limits sched_shares core)
    target_compile_options(allot_${part} PRIVATE -O1 -Wno-maybe-uninitialized) # At this level it is often wrong.
  endforeach()
endif()

add_subdirectory(packaging)

if(ALLOT_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
