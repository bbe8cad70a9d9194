allot_library(allot_http allot_base)
add_subdirectory(server)
