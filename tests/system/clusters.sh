#!/usr/bin/env bash
# --clusters and its variables take this cluster's name and `all`, and refuse any other.
# shellcheck source=tests/system/tools/lib.sh
source "$(dirname "$0")/tools/lib.sh"

unknown="No cluster 'elsewhere' known by database"

matches 'Submitted batch job [0-9]+ on cluster lab' both sbatch -H -M lab --wrap true
for name in lab LAB all ALL; do
  matches '[0-9]+;lab' both submit -H --clusters "$name" --wrap true
  expect $'CLUSTER: lab\nJOBID\n1' both squeue -M "$name" -j 1 -o %i
  expect $'CLUSTER: lab\nPARTITION CLUSTER\ngpu lab' both sinfo -M "$name" -p gpu -o '%P %V'
  matches 'Slurmctld\(primary\) at .* is UP' both scontrol -M "$name" ping
  matches $'CLUSTER: lab\nscience *' both sshare -M "$name" -Un -o account
  expect '1|lab' both sacct -M "$name" -nPX -j 1 -o JobID,Cluster
done
expect 1 squeue -M lab -h -j 1 -o %i
expect N/A sinfo -h -p gpu -o %V
expect hello srun -M lab echo hello
expect hello as "$U1" salloc -Q -M all echo hello
sprio -M lab >/dev/null
matches '.*Cluster Utilization.*' sreport -M lab cluster utilization
SBATCH_CLUSTERS=lab matches '[0-9]+;lab' submit -H --wrap true
SLURM_CLUSTERS=all matches '[0-9]+;lab' submit -H --wrap true
matches '[0-9]+;lab' submit -H <<<$'#!/bin/sh\n#SBATCH -M lab\ntrue'

# Nothing is done in the name of another cluster, nor is a job said to be unknown there.
waiting=$(squeue -h -o '%i %r')
for line in 'sbatch --wrap true' 'srun true' 'salloc true' 'squeue -j 9999' sinfo sprio 'scancel 1' 'scontrol release 1'; do
  read -ra call <<<"$line"
  refused "$unknown" "${call[0]}" -M elsewhere "${call[@]:1}"
  SLURM_CLUSTERS=elsewhere refused "$unknown" "${call[@]}"
done
refused "$unknown" sshare -M elsewhere
SALLOC_CLUSTERS=elsewhere refused "$unknown" salloc true
expect "$waiting" squeue -h -o '%i %r'

# Beside this one, another is reported and passed over. The id still comes last.
matches "sbatch: error: $unknown\\."$'\n''[0-9]+;lab' both submit -H -M elsewhere,lab --wrap true
expect "squeue: error: $unknown."$'\n1' both squeue -M lab,elsewhere -h -j 1 -o %i
scancel -M lab 1
eventually CANCELLED field 1 %T
