#!/usr/bin/env bash
# What Dask, submitit, Parsl and PSI/J send, and what they read from the replies.
# shellcheck source=tests/system/tools/lib.sh
source "$(dirname "$0")/tools/lib.sh"

# Dask deletes the script at once, and names logs with %J.
cat >worker.sh <<'JOB'
#!/usr/bin/env bash

#SBATCH -J dask-worker
#SBATCH -e dask-%J.err
#SBATCH -o dask-%J.out
#SBATCH -p batch
#SBATCH -A science
#SBATCH -n 1
#SBATCH --cpus-per-task=2
#SBATCH --mem=573M
#SBATCH -t 00:30:00
echo "$SLURM_CPUS_PER_TASK $SLURM_MEM_PER_NODE $SLURM_JOB_ACCOUNT $SLURM_JOB_QOS"
exec sleep 600
JOB
job=$(announced worker.sh)
rm worker.sh
eventually '2 573 science normal' cat "dask-$job.out"
expect '' both scancel "$job"
eventually CANCELLED field "$job" %T

# submitit's script and its first task append to one file, in a folder that is named after the job.
cat >task.sh <<'JOB'
echo "$SLURM_NTASKS $SLURM_JOB_NUM_NODES $SLURM_JOB_NODELIST $SLURM_NODEID $SLURM_PROCID $SLURM_LOCALID" \
  "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID ${SLURM_JOB_ID:+id} $CUDA_VISIBLE_DEVICES"
JOB
cat >array.sh <<'JOB'
#!/bin/bash

# Parameters
#SBATCH --array=0-3%2
#SBATCH --comment='a b'
#SBATCH --cpus-per-task=2
#SBATCH --error=logs/%A_%a/%A_%a_0_log.err
#SBATCH --gpus-per-node=4
#SBATCH --job-name=submitit
#SBATCH --mem=1GB
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=2
#SBATCH --open-mode=append
#SBATCH --output=logs/%A_%a/%A_%a_0_log.out
#SBATCH --partition=gpu
#SBATCH --signal=USR2@90
#SBATCH --time=10
#SBATCH --wckey=submitit
echo script
srun --unbuffered --output logs/%A_%a/%A_%a_%t_log.out --error logs/%A_%a/%A_%a_%t_log.err bash task.sh
JOB
array=$(announced --hold array.sh)
as "$U1" mkdir -p "logs/${array}_"{0..3}
eventually "JobID|State|NodeList
$job|CANCELLED by $(id -u "$U1")|n1
$job.batch|CANCELLED|n1
${array}_[0-3%2]|PENDING|None assigned" sacct -o JobID,State,NodeList --parsable2 -j "$job" -j "$array"
expect 'a b|submitit' field "$array" '%k|%w'
scontrol release "$array"
eventually 'COMPLETED COMPLETED COMPLETED COMPLETED' words recorded "$array" State
expect "script
2 1 g1 0 0 0 ${array}_3 id 0,1,2,3" cat "logs/${array}_3/${array}_3_0_log.out"
expect "2 1 g1 0 1 1 ${array}_3 id 0,1,2,3" cat "logs/${array}_3/${array}_3_1_log.out"

# On a signal a task requeues its own job. PyTorch Lightning does the same, and names an array's task.
cat >checkpoint.sh <<'JOB'
trap 'scontrol requeue "$1"' USR2
touch "ready-$1"
while :; do sleep 0.1; done
JOB
# shellcheck disable=SC2016
{
  single=$(submit --wrap 'srun bash checkpoint.sh "$SLURM_JOB_ID"')
  task=$(submit --array 7 --wrap 'srun bash checkpoint.sh "${SLURM_ARRAY_JOB_ID}_7"')_7
}
for job in "$single" "$task"; do
  eventually "ready-$job" ls "ready-$job"
  scancel "$job" --signal USR2
  eventually 1 words squeue -h -j "$job" -O RestartCnt
  scontrol update JobId="$job" StartTime=now 2>/dev/null || true # Unless its pause is over.
  eventually RUNNING field "$job" %T
  scancel "$job"
done
eventually '' squeue -h

# Parsl
job=$(announced <<'JOB'
#!/bin/bash

#SBATCH --job-name=parsl.block-0.1700000000.5
#SBATCH --output=parsl.stdout
#SBATCH --error=parsl.stderr
#SBATCH --nodes=2
#SBATCH --time=10
#SBATCH --ntasks-per-node=1

#SBATCH --exclusive
#SBATCH --account=science
#SBATCH --mem=1g
srun --ntasks 2 -l printenv SLURM_CPUS_ON_NODE
exec sleep 600
JOB
)
eventually $'0: 4\n1: 4' sort parsl.stdout
expect "$job R" squeue --noheader --format='%i %t' --job "$job,9999"
expect "$job RUNNING" words sacct -X --noheader --format=jobid,state%20 --job "$job,9999"
scancel "$job" 9999

# PSI/J wants three words a job, and takes any complaint of scancel -Q for a failure.
job=$(announced <<'JOB'
#!/bin/bash
#SBATCH --job-name="psij job"
#SBATCH --chdir="."
#SBATCH --nodes=2
#SBATCH --ntasks=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-task=0
#SBATCH --mem=102400K
#SBATCH --time=0:10:0
#SBATCH -e /dev/null
#SBATCH -o /dev/null
#SBATCH --export=ALL
scontrol show hostnames >nodefile
exit 3
JOB
)
own_line() { squeue -O JobArrayID,StateCompact,Reason -t all --me | awk -v job="$1" 'NR == 1 || $1 == job'; }
eventually "JOBID ST REASON $job F NonZeroExitCode" words own_line "$job"
expect $'n1\nn2' cat nodefile
expect '' both scancel -Q "$job"
