allot_library(allot_store allot_model allot_model_use allot_log absl::btree)
target_link_libraries(allot_store PRIVATE SQLite::SQLite3 PostgreSQL::PostgreSQL absl::flat_hash_map absl::strings
                      Boost::headers Threads::Threads zstd::libzstd_static)
allot_program(allot-store allot_store allot_config)
add_subdirectory(events)
