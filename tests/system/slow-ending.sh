#!/usr/bin/env bash
# A node that is slow to finish with a job holds up neither the job's other nodes nor, for long, the job.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

cat >"$WORK/etc/epilog" <<SCRIPT
#!/bin/sh
cd $PWD
while [ -e \$SLURMD_NODENAME.hang ]; do sleep 0.05; done
touch \$SLURM_JOB_ID.\$SLURMD_NODENAME.cleaned
SCRIPT
chmod +x "$WORK/etc/epilog"
start_cluster <<CONF
Epilog=$WORK/etc/epilog
KillWait=1
UnkillableStepTimeout=4
NodeName=n[1-2] CPUs=1
PartitionName=main Nodes=ALL Default=YES
CONF
at_exit rm -f n2.hang
at_exit kill -CONT "$(pid_of agent-n2)"
awaits() { scontrol show job "$job" | grep -qF "it awaits $1"; }

# shellcheck disable=SC2016 # The tasks expand it.
job=$(submit -N2 --wrap 'srun sh -c "echo \$\$ >\$SLURMD_NODENAME.pid; exec sleep 600"')
eventually '' test -s n1.pid -a -s n2.pid
kill -STOP "$(pid_of agent-n2)"
scancel "$job"
eventually 'COMPLETING|n2' field "$job" '%T|%N'
awaits 'the end of its processes on n2'
sbatch -Q --wait -w n1 --wrap true
next=$(submit -w n2 --wrap "test -e $job.n2.cleaned && ! kill -0 $(<n2.pid)")
eventually CANCELLED field "$job" %T
expect PENDING field "$next" %T
kill -CONT "$(pid_of agent-n2)"
eventually COMPLETED recorded "$next" State
eventually '' squeue -h

touch n2.hang
job=$(submit -N2 --wrap true)
eventually 'COMPLETING|n2' field "$job" '%T|%N'
awaits 'the epilog on n2'
sbatch -Q --wait -w n1 --wrap true
next=$(submit -w n2 --wrap "test -e $job.n2.cleaned")
eventually COMPLETED field "$job" %T
expect PENDING field "$next" %T
rm n2.hang
eventually COMPLETED recorded "$next" State
