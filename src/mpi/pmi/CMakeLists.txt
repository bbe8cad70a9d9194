allot_library(allot_pmi allot_mpi_link)

allot_program(allot-pmi QUICK_START allot_pmi)
