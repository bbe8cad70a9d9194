allot_library(allot_base allot_fmt allot_absl_strings tl::expected)
add_subdirectory(log)
