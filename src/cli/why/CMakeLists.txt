allot_library(allot_cli_why allot_cli nlohmann_json::nlohmann_json)
