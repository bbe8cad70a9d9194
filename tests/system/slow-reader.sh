#!/usr/bin/env bash
# A reader that stalls slows the tasks down: nothing is lost, and no process takes the output into its memory.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

start_cluster <<'CONF'
TreeWidth=1
NodeName=n[1-2] CPUs=2
PartitionName=main Nodes=ALL Default=YES
CONF

# Each task writes 60 MB, which is thrice what any process may grow to.
readonly LINES_EACH=60000 MOST_KIB=20000
cat >task <<END
#!/bin/sh
echo \$PPID >>steps
echo \$\$ >>tasks
exec seq -f "\$SLURM_PROCID %0997.0f" $LINES_EACH
END
chmod +x task

written() { sed 's|.*|/proc/&/io|' tasks | xargs grep -h wchar; }
stalled() { [[ $(wc -l <tasks) == 4 && $(written) == "$(sleep 0.5 && written)" ]]; }

check_memory() {
  local pid kib
  for pid in "$srun" "$(pid_of login)" "$(pid_of agent-n1)" "$(pid_of agent-n2)" $(<steps); do
    kib=$(awk '/^RssAnon/ { print $2 }' "/proc/$pid/status")
    ((kib < MOST_KIB)) || fail "$(<"/proc/$pid/comm") holds $kib KiB"
  done
}

mkfifo pipe
srun -Q -N2 -n4 ./task >pipe &
srun=$!
exec {output}<pipe
eventually '' stalled
check_memory

echo 'The same holds when srun itself stops reading.'
head -c 20000000 <&"$output" >start
kill -STOP "$srun"
eventually '' stalled
check_memory
kill -CONT "$srun"

cat start - <&"$output" | awk '$2 == ++seen[$1] && length == 999 { ++whole } END { print whole, NR }' >tally
wait "$srun"
expect "$((4 * LINES_EACH)) $((4 * LINES_EACH))" cat tally
