#!/bin/bash
# job.sh WAIT CODE WHO: every job of the load. WAIT is seconds, or a file whose lock is awaited. WHO waits: the
# `script`, or a `task` on each of the job's nodes (`srun`). An array's task adds its index to CODE.

# One write, so lines never mingle. See ledger.py.
note() {
  echo "$1 $SLURM_JOB_NAME ${SLURM_ARRAY_TASK_ID:-0} $SLURM_JOB_ID ${SLURM_RESTART_COUNT:-0}" \
    "$SLURMD_NODENAME $PPID $EPOCHREALTIME ${2:-0}" >>ledger
}

if [[ $3 == task ]]; then note task; else note start; fi
code=$(($2 + ${SLURM_ARRAY_TASK_ID:-0}))
if [[ $3 == srun ]]; then
  ALLOT_TIMEOUT=300 srun ./job.sh "$1" "$2" task
  code=$?
elif [[ -f $1 ]]; then
  flock --shared "$1" true
elif [[ $1 != 0 ]]; then
  sleep "$1"
fi
[[ $3 == task ]] || note end "$code"
exit "$code"
