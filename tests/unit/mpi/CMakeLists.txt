allot_test(mpi_test allot_pmi allot_model)
