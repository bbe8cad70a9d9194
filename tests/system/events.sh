#!/usr/bin/env bash
# allot watch tells each change of state once and in order, across kills of the controller and the agent.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

start_cluster <<'END'
SelectTypeParameters=CR_CPU
NodeName=n[1-2] CPUs=2
PartitionName=main Nodes=ALL Default=YES
END

# keys KEY...: of each line of JSON on standard input.
keys() { python3 -c 'import json, sys
for line in sys.stdin: print(*(json.loads(line).get(key, "-") for key in sys.argv[1:]))' "$@"; }
past() { allot watch --cursor=oldest --no-follow --json "$@"; }
states() { past "$@" | keys state | paste -sd ' '; }

# A step and an update save the record again, and are no events.
job=$(submit -H -J first --wrap 'srun true; srun true; exit 3')
scontrol update job="$job" comment=noted
scontrol release "$job"
eventually FAILED field "$job" %T
expect "PENDING JobHeldUser False -
RUNNING - False -
FAILED NonZeroExitCode True 3" eval "past $job | grep -v COMPLETING | keys state reason final exit_code | sed s/Admin/User/"
expect "$job first $(id -un) main n1" eval "past $job | tail -n 1 | keys job name user partition nodes"

# The end of an attempt that is requeued is not final.
job=$(submit --wrap 'sleep 600')
eventually RUNNING field "$job" %T
scontrol requeuehold "$job"
eventually PENDING field "$job" %T
scancel "$job"
expect "RUNNING 0 False
COMPLETING 0 False
REQUEUED 0 False
PENDING 1 False
CANCELLED 1 True" eval "past $job | keys state attempt final"

# Waiting tasks are one event, and the filters take them apart.
array=$(submit -H --array=1-4 --wrap true)
scancel "${array}_2"
scancel "$array"
expect "1-4 PENDING
2 CANCELLED
1,3-4 CANCELLED" eval "past $array | keys array_tasks state"
expect $'1-4\n2' eval "past ${array}_2 | keys array_tasks"
expect '' past --user="$U2"
expect "$(past -k job)" past --me

scontrol update node=n2 state=drain reason='bad fan'
scontrol update node=n2 comment=unseen
scontrol update node=n2 state=resume
expect $'n2 DRAINED bad fan\nn2 UP -' eval 'past -k node | tail -n 2 | keys node state reason'
scontrol create reservation reservation=course users="$U1" start=now+1hour duration=10 nodes=n2 >/dev/null
scontrol delete reservation=course
expect $'course RESERVED n2\ncourse REMOVED -' eval 'past -k reservation | keys reservation state nodes'

# Kills in mid-stream. The listener gets just what a later reader finds in the log.
start=$(past | tail -n 1 | keys cursor)
allot watch --json --cursor="$start" >live 2>"$WORK/watch.log" &
at_exit kill $!
array=$(submit --array=1-120 -o /dev/null --wrap true)
has_ended() { (($(grep -c '"final":true' live) >= $1)) && echo yes; }
for progress in 20:controller 50:login 80:controller; do
  eventually yes has_ended "${progress%:*}"
  crash "${progress#*:}"
  revive
done
eventually 120 grep -c '"final":true' live
expect "$(seq 120)" eval "grep COMPLETED live | keys array_tasks | sort -n"
expect "$(seq 120)" eval "grep RUNNING live | keys array_tasks | sort -n"
expect "$(cat live)" allot watch --json --no-follow --cursor="$start"
expect "$(tail -n +101 live)" allot watch --json --no-follow --cursor="$(sed -n 100p live | keys cursor)"
expect '' eval "grep -v '\"kind\":\"job\"' live || true" # A restart saves every node again.

# A name forges no line.
job=$(submit -H -J $'two\nlines' --wrap true)
expect 'name=two\x0alines' eval "allot watch --cursor=oldest --no-follow $job | grep -o 'name=[^ ]*'"

refused 'is not a cursor' allot watch --cursor=12
refused 'ahead of this cluster' allot watch --cursor=999999-0-1
refused "not of this cluster's log" allot watch --cursor="${start%-*}-1"
refused 'no kind of event' allot watch -k steps
refused 'which the kinds leave out' allot watch -k node 1

# What PrivateData hides from squeue, sinfo or sacct, it hides here.
((EUID == 0)) || exit 0
mine=$(as "$U1" sbatch --parsable -H --wrap true)
expect "$(past)" as "$U1" allot watch --cursor=oldest --no-follow --json
echo 'PrivateData=jobs,nodes,reservations' >>"$CONFIG"
scontrol reconfigure
expect "$(past "$mine")" as "$U1" allot watch --cursor=oldest --no-follow --json
expect '' as "$U2" allot watch --cursor=oldest --no-follow "$mine"
refused 'Access/permission denied' as "$U2" allot watch -k node
refused 'that you may see' as "$U2" allot wait "$mine"
refused 'that you may see' as "$U2" allot logs "$mine"
expect PENDING states "$mine"
