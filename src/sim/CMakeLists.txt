allot_library(allot_sim allot_core allot_config allot_cli allot_sacctmgr_language)
target_link_libraries(allot_sim PRIVATE ZLIB::ZLIB nlohmann_json::nlohmann_json absl::time)

allot_program(allot-simulate allot_sim)
