# Libraries. A release links `allot` and `allot-step` against nothing shared but glibc, because loading
# shared libraries would cost more than the rest of a command.

set(Protobuf_USE_STATIC_LIBS ON)
find_package(Protobuf REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(tl-expected REQUIRED)
find_package(absl REQUIRED)
find_package(Boost REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(ZLIB REQUIRED)
find_package(zstd REQUIRED)
if(NOT TARGET zstd::libzstd_static) # conda-forge has the archive, but no target for it.
  find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)
  add_library(zstd::libzstd_static INTERFACE IMPORTED)
  target_link_libraries(zstd::libzstd_static INTERFACE ${ZSTD_ARCHIVE})
endif()
find_package(nlohmann_json REQUIRED)
find_path(HWLOC_INCLUDE_DIR hwloc.h REQUIRED) # The library is loaded at run time.

add_library(allot_fmt INTERFACE)
if(CMAKE_BUILD_TYPE STREQUAL Release)
  target_link_libraries(allot_fmt INTERFACE fmt::fmt-header-only) # Debian has no static fmt.
else()
  target_link_libraries(allot_fmt INTERFACE fmt::fmt)
endif()

# Abseil's string helpers. Its CMake targets name the shared libraries, so the archives are listed here.
add_library(allot_absl_strings INTERFACE)
foreach(part strings strings_internal int128 raw_logging_internal throw_delegate base spinlock_wait log_severity)
  find_library(ABSL_${part} libabsl_${part}.a REQUIRED)
  target_link_libraries(allot_absl_strings INTERFACE ${ABSL_${part}})
endforeach()

# The controller's malloc. With glibc's, a job costs it nearly twice the time. The sanitizers bring their own.
add_library(allot_allocator INTERFACE)
if(NOT ALLOT_SANITIZE AND NOT ALLOT_SANITIZE_THREADS AND NOT ALLOT_FUZZ)
  find_library(JEMALLOC jemalloc REQUIRED)
  target_link_libraries(allot_allocator INTERFACE -Wl,--push-state,--no-as-needed ${JEMALLOC} -Wl,--pop-state)
endif()
