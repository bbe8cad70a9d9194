# Language level, warnings, hardening, and the tools that make a build quick.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0) # With CMAKE_UNITY_BUILD, each target is one translation unit.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG -D_FORTIFY_SOURCE=2")
set(CMAKE_CXX_FLAGS_DEBUG "-O0 -g1 -D_GLIBCXX_ASSERTIONS")

add_compile_options(-fstack-protector-strong -ffunction-sections -fdata-sections)
add_link_options(-Wl,--gc-sections,--as-needed,-z,relro,-z,now)
set(ALLOT_WARNINGS -Wall -Wextra -Wshadow -Wno-missing-field-initializers -Werror)

if(ALLOT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

if(ALLOT_SANITIZE_THREADS)
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # scripts/lint is where Clang's warnings count. It calls the insides of GCC 12's std::stable_sort deprecated.
  list(APPEND ALLOT_WARNINGS -Wno-error -Wno-deprecated-declarations)
endif()

# Clang's sanitizer build counts edges, which is cheap and lets libFuzzer steer. ALLOT_FUZZ also traces
# comparisons, which would slow the unit tests, and has the checks that GCC's `undefined` leaves out.
if(ALLOT_FUZZ)
  add_compile_options(-O1 -fsanitize=fuzzer-no-link)
  set(ALLOT_LIBFUZZER ON)
elseif(ALLOT_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_compile_options(-fsanitize-coverage=inline-8bit-counters,pc-table -fno-sanitize=function,float-cast-overflow)
  set(ALLOT_LIBFUZZER ON)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
  if(CMAKE_CROSSCOMPILING) # One mold serves every target, but a cross compiler must be told where it is.
    cmake_path(GET MOLD PARENT_PATH folder)
    add_link_options(-B${folder})
  endif()
endif()
