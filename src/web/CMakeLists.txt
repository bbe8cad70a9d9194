allot_library(allot_web allot_http allot_model allot_log nlohmann_json::nlohmann_json OpenSSL::Crypto)
add_subdirectory(events)
add_subdirectory(metrics)
add_subdirectory(site)
