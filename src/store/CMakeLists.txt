allot_library(allot_store allot_model allot_log)
target_link_libraries(allot_store PRIVATE SQLite::SQLite3 absl::btree absl::flat_hash_map Threads::Threads
                      zstd::libzstd_static)
