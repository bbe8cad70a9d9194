#!/usr/bin/env bash
# A controller takes over stored steps and heterogeneous jobs. The files in tests/data/schema-2 came from a real
# cluster, and must never be regenerated.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root # The jobs are root's.

start_old_cluster schema-2

# To the controller the nodes have rebooted, under the step that was running.
eventually '1|COMPLETED|0:0
1.batch|COMPLETED|0:0
1.0|COMPLETED|0:0
1.1|FAILED|3:0
2+0|COMPLETED|0:0
2+0.0|COMPLETED|0:0
2+1|COMPLETED|0:0
2+1.0|COMPLETED|0:0
6|NODE_FAIL|0:0
6.batch|CANCELLED|
6.0|NODE_FAIL|0:0' sacct -nP -j 1,2,6 -o JobID,State,ExitCode
expect $'4+0 PENDING\n4+1 PENDING' squeue -h -S i -o '%i %T'
expect 7 srun printenv SLURM_JOB_ID
