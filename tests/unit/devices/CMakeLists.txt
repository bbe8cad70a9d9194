add_library(stand_in_nvml MODULE nvml/stand_in.cpp)

allot_test(devices_test allot_agent allot_config)
add_dependencies(devices_test stand_in_nvml)
target_compile_definitions(devices_test PRIVATE STAND_IN_NVML="$<TARGET_FILE:stand_in_nvml>")
