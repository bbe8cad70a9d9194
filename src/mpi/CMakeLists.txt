allot_library(allot_mpi allot_base allot_proto)
