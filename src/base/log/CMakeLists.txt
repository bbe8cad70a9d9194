allot_library(allot_log allot_base spdlog::spdlog)
