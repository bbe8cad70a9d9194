#!/usr/bin/env bash
# srun's streams, signals and exit, with slow readers and restarts under it.
# shellcheck disable=SC2016 # The tasks expand their own variables.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
start_cluster <<<'KillWait=30
NodeName=n[1-2] CPUs=2
NodeName=n3 CPUs=2 Features=ssd
PartitionName=main Nodes=ALL Default=YES'

lines() { wc -l <"$1"; }
status() { "$@" >/dev/null 2>&1 && echo 0 || echo $?; }
# ends_with STATUS PID
ends_with() {
  local got=0
  eventually dead life "$2"
  wait "$2" || got=$?
  ((got == $1)) || fail "it exited with $got, not $1"
}
# begin NAME OPTION...: two tasks that note SIGINT, SIGUSR1 and SIGTERM in NAME, and carry on. Sets $client.
begin() {
  local name=$1
  shift
  srun -N2 -J "$name" "$@" bash -c 'for s in INT USR1 TERM; do trap "echo $s >>$0" $s; done
    echo up >>$0; until [ -e $0.stop ]; do sleep 0.05; done' "$name" 2>"$name.err" &
  client=$!
  eventually 2 grep -c up "$name"
}

# One Ctrl-C reports, and those that follow it quickly end the step and then srun.
begin twice
kill -INT $client
eventually 1 grep -c 'StepId=[0-9]*\.0 .*: running' twice.err
expect 2 lines twice
interrupt_again() {
  kill -INT $client 2>/dev/null
  life $client
}
eventually dead interrupt_again
ends_with 130 $client
eventually 2 grep -c INT twice
touch twice.stop

begin passed -X --ignore-signals=TERM
kill -TERM $client
kill -INT $client
eventually 2 grep -c INT passed
touch passed.stop
ends_with 0 $client

begin killed
kill -TERM $client
ends_with 137 $client

# A cancelled step keeps its KillWait, even if srun gets SIGTERM too, as one in a batch script does.
begin cancelled
scancel -n cancelled
kill -TERM $client
eventually 2 grep -c TERM cancelled
eventually 1 grep -c 'Job step aborted' cancelled.err
touch cancelled.stop
ends_with 0 $client

expect 137 status srun -n2 --wait=1 bash -c '((SLURM_PROCID == 0)) || exec sleep 300'
expect 1 bash -c 'srun yes 1 | head -n1'
refused 'No space left on device' srun -o /dev/full echo lost
SLURM_EXIT_ERROR=77 expect 77 status srun -p nowhere true
srun -o 'made/here/%j.%s' echo kept
expect kept cat made/here/*.0
expect '1: only' srun -l -n2 -o 1 echo only
expect n3 salloc -Q -N3 srun -C ssd printenv SLURMD_NODENAME
expect n2 salloc -Q -w n1 : -w n2 bash -c 'srun --jobid=$((SLURM_JOB_ID + 1)) printenv SLURMD_NODENAME'
expect $'0: %t 0 5% x\n1: %t 1 5% x' bash -c "srun -l --multi-prog <(echo \"0-1 echo '%t' %t 5%\") x | sort"

# A step that never began is a failure, whether its prolog failed or it was cancelled meanwhile.
refused 'prolog /bin/false failed' srun --prolog=/bin/false touch ran
cat >cancel <<'END'
#!/bin/sh
scancel "$SLURM_JOB_ID.$SLURM_STEP_ID"
END
chmod +x cancel
[[ $(status srun --prolog=./cancel bash -c 'sleep 300; touch ran') != 0 ]] || fail 'a cancelled step succeeded'
[[ ! -e ran ]] || fail 'its task ran'

# While nobody reads, the tasks wait and signals still get through. Then nothing is missing.
mkfifo held
srun -N2 bash -c 'trap "echo USR1 >>slow" USR1; (trap "" USR1; seq 1000000; echo done >>slow) & echo up >>slow
  until wait; do :; done' >held &
client=$!
exec {reader}<held
eventually 2 grep -c up slow
kill -USR1 $client
eventually 2 grep -c USR1 slow
expect 4 lines slow
expect 2000000 wc -l <&$reader
ends_with 0 $client

# Every daemon restarts in turn while lines go in and come out.
mkfifo feed
srun -N3 -l cat <feed >echoed &
client=$!
exec {writer}>feed
sent=0
for daemon in controller login agent-n1 agent-n3 'controller login agent-n2'; do
  seq $((sent + 1)) $((sent += 1000)) >&$writer
  # shellcheck disable=SC2086
  crash $daemon
  seq $((sent + 1)) $((sent += 1000)) >&$writer
  revive {writer}>&-
  eventually $((3 * sent)) lines echoed
done
exec {writer}>&-
ends_with 0 $client
for rank in 0 1 2; do expect "$(seq $sent)" sed -n "s/^$rank: //p" echoed; done
eventually '' squeue -h

# When a node fails srun says so, and with --no-kill the tasks on the others carry on.
begin bereft --no-kill -w 'n[1-2]'
crash agent-n2
scontrol update NodeName=n2 State=DOWN Reason=test
eventually 1 grep -c 'Node failure on n2' bereft.err
kill -USR1 $client
eventually 1 grep -c USR1 bereft
touch bereft.stop
ends_with 1 $client
revive

# A wait for more than its turn is explained.
scontrol update PartitionName=main MaxTime=10
refused 'PartitionTimeLimit: it asks for 20 minutes, and partition main allows 10' srun -t20 --immediate=2 true
