allot_test(core_test IN_HALVES allot_core allot_cli_why allot_cli_scontrol allot_cli_sacctmgr allot_cli_sinfo
           allot_cli_squeue)
