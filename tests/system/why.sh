#!/usr/bin/env bash
# `allot why` for users: its suggestions work as printed, it keeps others' jobs private, and the past
# outlasts the queue and a restart.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root

start_cluster <<'CONF'
SelectTypeParameters=CR_Core_Memory
MinJobAge=2
PrivateData=jobs
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
NodeName=g1 CPUs=4 RealMemory=100000 Features=fabric Gres=gpu:2
NodeName=g2 CPUs=4 RealMemory=100000 Gres=gpu:2
PartitionName=gpu Nodes=ALL Default=YES
PartitionName=urgent Nodes=g2 PriorityTier=2 RootOnly=YES
CONF

sleeper() { as "$1" sbatch --parsable --wrap 'sleep 600' "${@:2}"; }

# says TEXT COMMAND...: it succeeds, and says TEXT among other things.
says() {
  local got
  got=$("${@:2}") || fail "${*:2} exited with $?"
  [[ $got == *"$1"* ]] || fail "${*:2} said '$got', without '$1'"
}

# follow USER JOB N: run the command of the job's Nth suggestion, as printed, and see the job start.
follow() {
  as "$1" sh -c "$(as "$1" allot why -v "$2" | grep '^  scontrol' | sed -n "$3p")"
  eventually RUNNING field "$2" %T
  scancel "$2"
  eventually '' squeue -h -j "$2"
}

holder=$(sleeper "$U2" -w g1 --mem=64000 --time=25)
eventually RUNNING field "$holder" %T
job=$(sleeper "$U1" --gpus=1 --mem=64000 -C fabric)
eventually Resources field "$job" %r
expect "Job $job waits for resources. Expected start: THEN, when job $holder reaches its time limit.
It asks for 1 node with 1 GPU, 64000M of memory and the feature \"fabric\". Of the 2 nodes in partition gpu:
  1 lacks the feature \"fabric\"      g2
  1 has only 36000M of memory free  g1, held by job $holder
No job is ahead of it.
It would start now with --mem=36000M, or without --constraint=fabric." \
  sed -E 's/start: [^,]*\(in 2[0-9] min\)/start: THEN/' <(allot why "$job")
says '"command": "scontrol update JobId='"$job"' MinMemoryNode=36000M"' allot why --json "$job"
says "for job $job  it has only 36000M of memory free, held by job $holder" allot why --idle

says "g1, held by another user's job" as "$U1" allot why "$job"
[[ $(as "$U1" allot why --json "$job") != *"\"$U2\""* ]] || fail 'the JSON names another user'
refused 'Invalid job id' as "$U2" allot why "$job"
refused 'Access/permission denied' as "$U1" allot why --idle
refused 'Invalid job id' allot why 99999
refused 'Invalid job id' allot why twelve
refused 'name one job' allot why

# A controller that is stopped saves what a queued job has waited for.
told_waits() { allot why -v "$1" | sed -n '/^It has waited/,$p' | grep -c 'for resources' || true; }
eventually 1 told_waits "$job"
kill -TERM "$(pid_of controller)"
eventually dead life "$(pid_of controller)"
revive
expect 1 told_waits "$job"

follow "$U1" "$job" 1
follow "$U1" "$(sleeper "$U1" --mem=64000 -C 'fabric&fabric')" 2
follow "$U1" "$(sleeper "$U1" --mem=10 -N2 --exclusive)" 2
follow "$U1" "$(sleeper "$U1" --gpus-per-node=2 --mem-per-gpu=30000 -w g1)" 1
follow "$U1" "$(sleeper "$U1" --gpus-per-node=2 --mem-per-gpu=30000 -w g1)" 2
follow "$U1" "$(sleeper "$U1" --mem=10 --begin=now+1hour)" 1
follow "$U1" "$(sleeper "$U1" --mem=10 --dependency="afterok:$job")" 1

# One attempt is held and then requeued, and the next is preempted.
past=$(sleeper "$U1" --hold --mem=10 -w g2 -c4)
as "$U1" scontrol release "$past"
eventually RUNNING field "$past" %T
scontrol requeue "$past"
eventually 'RUNNING 1' squeue -h -j "$past" -O State:8,RestartCnt:1
urgent=$(submit -p urgent --mem=10 --wrap true)
array=$(as "$U1" sbatch --parsable --array=1-3 --mem=10 --wrap true)
eventually '' squeue -h -t all -u "$U1"

crash controller
revive
says "Job $past was preempted by job $urgent of root at " allot why "$past"
says "Job $past was preempted by another user's job at " as "$U1" allot why "$past"
says 'Attempt 1 was requeued by root at ' as "$U1" allot why "$past"
says '"code": "held_by_user"' as "$U1" allot why --json "$past"
says "Job $job was cancelled by root at " as "$U1" allot why "$job"
says "Array $array has 3 tasks: 3 ended." as "$U1" allot why "$array"
says "Job ${array}_2 completed at " as "$U1" allot why "${array}_2"
refused 'Invalid job id' as "$U2" allot why "$past"
