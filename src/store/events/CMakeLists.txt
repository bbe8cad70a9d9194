allot_library(allot_store_events allot_store allot_model_events absl::flat_hash_map absl::flat_hash_set)
