#!/usr/bin/env bash
# allot wait and allot logs, on jobs that wait, run, have ended and have left the queue.
# shellcheck disable=SC2016 # The jobs expand their own variables.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

start_cluster <<'END'
MinJobAge=1
SelectTypeParameters=CR_CPU
NodeName=n[1-2] CPUs=2
PartitionName=main Nodes=ALL Default=YES
END

# outcome COMMAND...: what it prints, and then its status.
outcome() { "$@" 2>&1 && echo 0 || echo $?; }
await_gate='until [ -e gate ]; do sleep 0.05; done'

good=$(submit --wrap 'echo out; echo err >&2' -e errors-%j)
bad=$(submit --wrap 'exit 7')
expect "$good COMPLETED"$'\n0' outcome allot wait "$good"
expect 7 outcome allot wait -q "$good" "$bad"
expect 'out' eval "allot logs $good 2>/dev/null"
expect 'err' eval "allot logs -f $good 2>&1 >/dev/null"

# An array, of which some tasks leave the queue while one goes on. The controller dies meanwhile.
array=$(submit --array=1-6 --wrap "echo task \$SLURM_ARRAY_TASK_ID
  case \$SLURM_ARRAY_TASK_ID in 2) exit 5 ;; 6) $await_gate; echo late ;; esac")
eventually "${array}_6" squeue -h -t all -r -o %i
expect "${array}_2 FAILED, exit code 5"$'\n5' outcome allot wait "${array}_2"
expect $'allot wait: error: timed out, with 0 waiting and 1 running\n124' outcome allot wait -t 0 "$array"
outcome allot wait "$array" >waited &
waiter=$!
TERM=xterm script -qec "stty cols 80; allot wait $array" /dev/null >bar </dev/null &
bar=$!
outcome allot logs -f "${array}_6" >followed &
follower=$!
eventually 'task 6' cat followed
eventually '[########################=====] 5/6 ended, 1 failed, 1 running' grep -o '\[#.*running' bar
crash controller
touch gate
revive
wait "$waiter" "$follower"
wait "$bar" || true
expect "$array: 5 COMPLETED, 1 FAILED, highest exit code 5"$'\n5' cat waited
expect $'task 6\nlate\n0' cat followed
expect "==> $PWD/slurm-${array}_1.out <==
task 1
==> $PWD/slurm-${array}_2.out <==
task 2" allot logs "${array}_[1-2]"

# Long gone.
expect "$bad FAILED, exit code 7"$'\n7' outcome allot wait "$bad"
expect 'out' eval "allot logs $good 2>/dev/null"
expect 125 eval 'outcome allot wait 9999 | tail -n 1'
refused "has a job ${array}_9" allot wait "${array}_9"

# -f waits for the start, passes over what an earlier job left in the file, and follows a requeue.
echo stale >again.out
touch -d yesterday again.out
job=$(submit -H -o again.out --open-mode=truncate \
  --wrap 'echo run ${SLURM_RESTART_COUNT:-0}; [ -n "$SLURM_RESTART_COUNT" ] || sleep 600; seq 100000')
refused 'has not started' allot logs "$job"
allot logs -f "$job" >followed 2>"$WORK/logs.log" &
follower=$!
outcome allot wait "$job" >waited &
waiter=$!
scontrol release "$job"
eventually 'run 0' cat followed
scontrol requeuehold "$job"
eventually PENDING field "$job" %T
scontrol release "$job"
wait "$follower" "$waiter"
expect "$(printf 'run 0\nrun 1\n' && seq 100000)" grep -v 'DUE TO JOB REQUEUE' followed
expect "$job COMPLETED"$'\n0' cat waited

# A requeued job's file is that of the last attempt that started.
job=$(submit -o 'run-%j-%r' --wrap 'echo begun; sleep 600')
eventually begun cat "run-$job-0"
scontrol requeuehold "$job"
eventually PENDING field "$job" %T
expect begun eval "allot logs $job | sed -n 1p"

# The timeout holds though the controller does not answer.
kill -STOP "$(pid_of controller)"
silent=$(ALLOT_TIMEOUT=300 outcome allot wait -t 1 "$job")
kill -CONT "$(pid_of controller)"
expect $'allot wait: error: timed out before the controller had told of the jobs\n124' echo "$silent"
scancel "$job"
expect begun eval "allot logs -f $job | sed -n 1p"

job=$(submit -H --wrap true)
scancel "$job"
expect 'PENDING JobHeldUser
CANCELLED null' eval "allot watch --cursor=oldest --no-follow --json $job | jq -r '\"\\(.state) \\(.reason)\"'"
expect "$job CANCELLED"$'\n1' outcome allot wait "$job"
refused 'ended without having started' allot logs -f "$job"
refused 'goes to /dev/null' allot logs -f "$(submit -H -o /dev/null --wrap true)"
refused 'its launch failed' allot logs -f "$(submit -o /dev/null/out --wrap true)"
refused 'srun or salloc made it' allot logs "$(srun printenv SLURM_JOB_ID)"
rm "slurm-$bad.out"
refused 'this machine lacks' allot logs "$bad"

# A heterogeneous job is all of its components, and has one file.
printf '#!/bin/sh\necho together\nexit 4\n' >script
job=$(submit -n1 : -n1 script)
expect together allot logs -f "$job"
expect 4 outcome allot wait -q "$job"

# A file is read with the caller's own rights.
((EUID == 0)) || exit 0
job=$(umask 077 && as "$U1" sbatch --parsable --wrap 'echo private')
expect private as "$U1" allot logs -f "$job"
refused 'Permission denied' as "$U2" allot logs "$job"
