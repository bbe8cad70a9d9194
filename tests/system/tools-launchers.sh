#!/usr/bin/env bash
# What PyTorch and the MPI launchers read in a job and send to srun, and what readers of the version expect.
# shellcheck source=tests/system/tools/lib.sh
source "$(dirname "$0")/tools/lib.sh"

cat >job.sh <<'JOB'
#!/bin/bash
set -e
place='echo "$SLURM_PROCID $SLURM_LOCALID $SLURM_NODEID $SLURMD_NODENAME $SLURM_NTASKS $SLURM_NTASKS_PER_NODE"'

echo "$SLURM_JOBID $SLURM_JOB_ID $SLURM_JOB_NAME $SLURM_NODELIST $SLURM_NNODES $SLURM_TASKS_PER_NODE" \
  "$SLURM_JOB_CPUS_PER_NODE $SLURM_CPUS_PER_TASK $SLURM_NODEID $SLURMD_NODENAME"
echo lightning
srun sh -c "$place" | sort
echo torchrun
scontrol show hostnames "$SLURM_JOB_NODELIST"
srun --nodes=1 --ntasks=1 -w n2 printenv SLURMD_NODENAME
echo open-mpi-4
SLURM_CPU_BIND=none srun --ntasks-per-node=1 --kill-on-bad-exit --mpi=none --nodes=1 --nodelist=n2 --ntasks=1 \
  printenv SLURMD_NODENAME
echo open-mpi-5
srun --external-launcher --ntasks-per-node=1 --kill-on-bad-exit --mpi=none --cpu-bind=none --ntasks=2 \
  printenv SLURMD_NODENAME | sort
echo hydra
srun --nodelist n1,n2 -N 2 -n 2 --input none printenv SLURMD_NODENAME | sort
scontrol -Q wait_job "$SLURM_JOB_ID"
JOB
job=$(submit --wait -J train -N2 --ntasks-per-node=2 -c2 -t 5 -o job.out -e job.err job.sh)
expect "$job $job train n[1-2] 2 2(x2) 4(x2) 2 0 n1
lightning
0 0 0 n1 4 2
1 1 0 n1 4 2
2 0 1 n2 4 2
3 1 1 n2 4 2
torchrun
n1
n2
n2
open-mpi-4
n2
open-mpi-5
n1
n2
hydra
n1
n2" cat job.out
refused "Job $job no longer running" scontrol wait_job "$job"

# torchrun's example asks the head node for its address with one task of a job that has GPUs for each.
submit --wait -p gpu -n4 --gpus-per-task=1 -t 5 -o head.out \
  --wrap 'srun --nodes=1 --ntasks=1 -w g1 printenv CUDA_VISIBLE_DEVICES' >/dev/null
expect 0 cat head.out

# The version is one line that ends with its number, and needs no cluster.
for program in sbatch srun salloc sinfo squeue scancel scontrol sacct sacctmgr sshare sprio sreport; do
  for option in --version -V; do
    matches 'slurm [0-9]{2}\.[0-9]{2}\.[0-9]+' both env ALLOT_SOCKET="$WORK/none.sock" "$program" "$option"
  done
done
