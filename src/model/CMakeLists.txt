allot_library(allot_model allot_base allot_proto)
add_subdirectory(accounts)
add_subdirectory(licenses)
add_subdirectory(events)
