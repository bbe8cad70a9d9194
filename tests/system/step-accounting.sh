#!/usr/bin/env bash
# Each step has its row in sacct with what its tasks used, whether it ends before, during or after a restart of
# the controller, and sstat shows the same while it runs.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
start_cluster <<<'NodeName=n[1-2] CPUs=4 RealMemory=1000
DefMemPerCPU=200
PartitionName=main Nodes=ALL Default=YES'

# Rank 1 does the most: it holds 40 MiB, writes 6 MiB and reads them back, and computes for over a second.
cat >task.sh <<'SCRIPT'
file=data.$SLURM_STEP_ID.$SLURM_PROCID
if ((SLURM_PROCID == 1)); then
  dd if=/dev/zero of=/dev/null bs=40M count=1 status=none
  head -c 6M /dev/zero >"$file"
  cksum "$file" >/dev/null
  while [[ $1 == compute ]] && read -ra stat </proc/$$/stat && ((stat[13] + stat[14] < 110)); do :; done
fi
echo $$ >"pid.$SLURM_STEP_ID.$SLURM_PROCID"
until [[ -e go.$SLURM_STEP_ID ]]; do sleep 0.1; done
exit $((SLURM_PROCID * SLURM_STEP_ID))
SCRIPT
touch go.0
job=$(submit -N2 --ntasks-per-node=2 --wrap '
  srun -n2 --ntasks-per-node=1 --exact -J before bash task.sh compute
  srun -n2 --ntasks-per-node=1 --exact -J during bash task.sh &
  until [ -e pid.1.1 ]; do sleep 0.1; done
  srun -n2 --ntasks-per-node=1 --exact -J after bash task.sh
  wait')

# holds CONDITION COMMAND...: the condition, in awk, is true of the one line that the command prints.
holds() {
  local condition=$1 got
  shift
  got=$("$@")
  awk -F'|' "$condition { met++ } END { exit met != 1 || NR != 1 }" <<<"$got" || fail "$* printed '$got'"
}
rows() { sacct -nP -j "$1" -o "$2" --units=M; }

eventually 6 eval 'cat pid.* | wc -l'
expect "$job.1|2|n[1-2]" sstat -nP -o JobID,NTasks,Nodelist "$job"
expect "$job.batch
$job.1
$job.2" sstat -nP -a -o JobID -j "$job"
# shellcheck disable=SC2016 # The fields are awk's.
holds '$1 ~ /^[0-9]+K$/ && $2 == "n2" && $3 == 1 && $4 + 0 >= 6' \
  sstat -nP -o MaxRSS,MaxDiskWriteNode,MaxDiskWriteTask,MaxDiskWrite "$job.2"
expect "$job.2|n1|$(<pid.2.0)
$job.2|n2|$(<pid.2.1)" sstat -nPi "$job.2"
expect "$(<pid.2.1) $job 2 0 1" eval "scontrol listpids $job.2 n2 | tail -n +2 | xargs"
expect "sstat: error: StepId=$job.0 not found running." eval "sstat -n $job.0 2>&1"
if ((EUID == 0)); then
  refused 'denied' as "$U1" sstat "$job.1"
  expect '' as "$U1" sacct -nP -j "$job.1" -o SubmitLine
fi
expect "$job.0|COMPLETED
$job.1|RUNNING
$job.2|RUNNING" rows "$job.0,$job.1,$job.2" JobID,State

crash controller
touch go.1
eventually dead life "$(<pid.1.1)"
revive
eventually FAILED rows "$job.1" State
touch go.2
eventually "$job|wrap|COMPLETED|0:0|2:0|
$job.batch|batch|COMPLETED|0:0||1
$job.0|before|COMPLETED|0:0||2
$job.1|during|FAILED|1:0||2
$job.2|after|FAILED|2:0||2" rows "$job" JobID,JobName,State,ExitCode,DerivedExitCode,NTasks

# shellcheck disable=SC2016 # The fields are awk's.
for step in 0 1 2; do
  holds '$1 + 0 >= 40 && $1 + 0 < 80 && $2 == "n2" && $3 == 1 && $4 + 0 < $1 + 0' \
    rows "$job.$step" MaxRSS,MaxRSSNode,MaxRSSTask,AveRSS
  holds '$1 + 0 >= 6 && $2 == "n2" && $3 + 0 >= 6 && $4 == 1' \
    rows "$job.$step" MaxDiskRead,MaxDiskReadNode,MaxDiskWrite,MaxDiskWriteTask
done
expect '00:00:00|n1|0' rows "$job.0" MinCPU,MinCPUNode,MinCPUTask
# shellcheck disable=SC2016 # The fields are awk's.
{
  holds '$1 >= "00:01.000" && $2 ~ /^cpu=n2,/' rows "$job.0" TotalCPU,TRESUsageInMaxNode
  holds '$1 >= "00:01.000"' recorded "$job" TotalCPU
}

# A job without a script has no batch step.
job=$(srun printenv SLURM_JOB_ID)
eventually "$job|COMPLETED
$job.0|COMPLETED" rows "$job" JobID,State

# Each component of a heterogeneous job has its own steps.
job=$(submit -J pair -n1 -w n1 : -n2 -w n2 --wrap 'srun --het-group=1 sh -c "touch up; exec sleep 300"; sleep 300')
eventually up ls up
expect "$job+0.batch n1
$job+1.0 n2" squeue -hs -j "$job" -o '%i %N'
expect 2 sstat -nP -o NTasks "$job+1"
scancel "$job+1.0"
eventually "CANCELLED by $EUID" rows "$job+1.0" State
scancel "$job+1"
eventually "$job+0|pair|RUNNING
$job+1|pair|CANCELLED by $EUID" recorded "$job" JobID,JobName,State
expect "$job+0
$job+1" sacct -nPX -j "$((job + 1))" --whole-hetjob -o JobID
