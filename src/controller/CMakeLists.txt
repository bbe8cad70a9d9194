allot_library(allot_controller allot_core allot_store allot_net allot_cert allot_config allot_filter allot_log Threads::Threads
              absl::flat_hash_map allot_http_server allot_web_site)
target_link_libraries(allot_controller PUBLIC allot_store_events)
allot_program(allot-controller allot_controller allot_allocator)
