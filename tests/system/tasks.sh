#!/bin/bash
# What the nodes do for another user's tasks: their files, terminals, strays, suspension and notices.
# shellcheck disable=SC2016 # The tasks expand their own variables.

# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root
start_cluster <<<'NodeName=n[1-2] CPUs=2
PartitionName=main Nodes=ALL Default=YES'

# A node's files are the user's own, labelled on request, and root's are neither opened nor truncated.
as "$U1" srun -N2 -n4 -l -o 'logs/%N' sh -c 'echo "rank $SLURM_PROCID" >/dev/stdout'
expect $'2: rank 2\n3: rank 3' sort logs/n2
expect "$U1" stat -c %U logs/n2
echo precious >root-n1
refused "$PWD/root-n1: Permission denied" as "$U1" srun -w n1 -o 'root-%N' true
refused "$PWD/root-n1: Permission denied" as "$U1" srun -w n1 -l -o 'root-%N' true
refused 'Operation not permitted' as "$U1" salloc -Q -w n1 sbcast -f /etc/passwd "$PWD/root-%N"
expect precious cat root-n1
expect '' find . -name '.sbcast*'

# Many tasks on one node all get the input, and leave nothing behind.
seq 20000 | as "$U1" srun -w n1 -O -n100 sh -c 'setsid sleep 600 >/dev/null 2>&1 & echo $! >>strays; wc -l' >counts
expect '100 20000' awk '{ seen[$1]++ } END { for (count in seen) print seen[count], count }' counts
while read -r stray; do expect dead life "$stray"; done <strays

# --unbuffered gets past the buffer of the C library.
mkfifo keys
as "$U1" srun -N2 -u -J held sh -c 'echo $$ >>pids; exec sed s/^/got:/' <keys >echoed 2>errors &
client=$!
exec {typist}>keys
echo one >&"$typist"
eventually $'got:one\ngot:one' cat echoed

# The job's suspension and cancellation reach the tasks on every node.
job=$(squeue -h -n held -o %i)
states() { while read -r pid; do awk '/^State/ { printf "%s", $2 }' "/proc/$pid/status"; done <pids; }
scontrol suspend "$job"
eventually TT states
scontrol resume "$job"
eventually SS states
scancel "$job"
wait "$client" && fail 'a cancelled srun succeeded'
grep -q "\*\*\* STEP $job.0 ON n1 CANCELLED AT" errors || fail "no notice in: $(cat errors)"
eventually idle sinfo -h -o %T
