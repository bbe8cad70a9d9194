allot_library(allot_api allot_base nlohmann_json::nlohmann_json)
add_subdirectory(accounts)
add_subdirectory(slurm)
add_subdirectory(requests)
