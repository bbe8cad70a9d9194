allot_library(allot_mpi allot_base allot_proto)

add_subdirectory(link)
add_subdirectory(pmi)
add_subdirectory(pmix)
