allot_test(sim_test allot_sim)
