#!/bin/bash
# scancel's silences and questions, and scontrol's interactive mode and files.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
start_cluster <<<'ClusterName=lab
NodeName=n1 CPUs=2
PartitionName=main Nodes=ALL Default=YES'

both() { "$@" 2>&1; }
queued() { squeue -h -o %j -S i | paste -sd' '; }

ended=$(submit --wait -o /dev/null --wrap true)
expect '' both scancel "$ended" 99999
refused 'Kill job error on job id 99999: Invalid job id specified' scancel --signal=USR1 99999

for name in a b c; do job=$(submit --hold -J $name --wrap true); done
refused 'empty value' scancel --user ''
refused 'Invalid cluster name' scancel -M elsewhere --me
refused 'job step id' scancel "$job.0"
scancel --interactive --me </dev/null >/dev/null
expect 'a b c' queued
scancel --interactive --me <<<$'n\nmaybe\nyes\nno' >/dev/null
expect 'a c' queued

running=$(submit -o /dev/null --wrap 'touch started; sleep 600')
eventually started ls started
scancel "$running.batch"
eventually 'FAILED|0:9' recorded "$running" State,ExitCode
scontrol requeue Incomplete "$running"
expect FAILED field "$running" %T
refused 'Job can not be altered now' scancel --signal=TERM "$job"

scontrol >said 2>&1 <<COMMANDS && fail 'an invalid keyword left the exit status 0'
UPD job=$job Comment="two words" TimeLimit=10
nonsense
update JobId=$job TimeLimit+=5
!!
quit
update JobId=$job Comment=late
COMMANDS
grep -qx 'invalid keyword: nonsense' said
expect 'two words 20:00' field "$job" '%k %l'

scontrol update JobName=a Comment=named
expect named squeue -h -n a -o %k
refused "No jobs with name 'b'" scontrol update JobName=b Comment=gone
refused 'not supported' scontrol shutdown

expect "batch script for job $job written to slurm-$job.sh" scontrol write batch_script "$job"
expect true tail -n1 "slurm-$job.sh"

crash controller
refused 'is DOWN' scontrol ping
revive
[[ $(scontrol ping) == *' is UP' ]] || fail 'ping does not see the new controller'

expect $'scontrol: # a note\nscontrol: show hostnames a\na\nscontrol: !!\na\nscontrol: quit' \
  scontrol <<<$'# a note\nshow hostnames a\r\n!!\nquit\nnonsense'
