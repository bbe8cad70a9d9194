#!/usr/bin/env bash
# salloc and srun --pty under a terminal, sattach, and sbcast.
# shellcheck disable=SC2016 # The tasks expand their own variables.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
start_cluster <<<'KillWait=2
LaunchParameters=use_interactive_step
NodeName=n[1-3] CPUs=2 RealMemory=100
PartitionName=main Nodes=ALL Default=YES'

# at_terminal SCRIPT: runs it with a terminal, whose keys are written to $keys.
at_terminal() {
  rm -f keyboard
  mkfifo keyboard
  echo "$1" >typed.sh
  SHELL=/bin/bash script -qefc 'bash typed.sh' screen <keyboard >/dev/null &
  terminal=$!
  exec {keys}>keyboard
}
leave_terminal() {
  eventually dead life $terminal
  wait $terminal
  exec {keys}>&-
}

# A shell that is killed leaves the terminal raw and in its own hands, and salloc puts both right.
at_terminal 'stty -g >before; salloc -N2 bash --norc; stty -g >after; read -r line; echo "$line" >heard'
echo 'srun printenv SLURMD_NODENAME >nodes; stty raw; kill -KILL $$' >&$keys
eventually '' cmp before after
echo hello >&$keys
leave_terminal
expect hello cat heard
expect $'n1\nn2' sort nodes

# With no command, the shell is on the job's first node, and holds none of its CPUs.
at_terminal 'salloc -w n[2-3] -n4'
echo 'echo $SLURMD_NODENAME $(srun echo x) >shell; exit' >&$keys
leave_terminal
expect 'n2 x x x x' cat shell

# Under --pty, Ctrl-C and a new size are the task's, and the settings come back even after SIGTERM.
echo 'trap "echo INT >key" INT; trap "stty size >size" WINCH; touch ready; while :; do sleep 0.05; done' >task.sh
at_terminal 'tty >device; stty -g >before; bash -c "echo \$\$ >pid; exec srun --pty bash task.sh"; stty -g >after2'
eventually ready ls ready
printf '\3' >&$keys
eventually INT cat key
stty -F "$(<device)" rows 21 cols 77
eventually '21 77' cat size
kill -TERM "$(<pid)"
leave_terminal
cmp before after2

# In the background srun is not stopped by the terminal, and leaves the keys to others.
at_terminal 'set -m; srun bash -c "touch begun; until [ -e heard2 ]; do sleep 0.05; done" & until [ -e typed ]; do sleep 0.05; done
  read -r line; echo "$line" >heard2; wait $!'
eventually begun ls begun
echo mine >&$keys
touch typed
leave_terminal
expect mine cat heard2

# A job inside a job inherits nothing from it, and --kill-command follows a cancellation.
expect '1 none' salloc -Q -n2 --mem=10 salloc -Q -w n3 bash -c 'echo $(srun echo x | wc -l) ${SLURM_MEM_PER_NODE-none}'
refused 'has been revoked' salloc -KUSR1 bash -c 'trap "exit 5" USR1; scancel $SLURM_JOB_ID; while :; do sleep 0.05; done'

# sattach shows what was said before it came, feeds the tasks, and its end of input is not theirs.
job=$(salloc --no-shell -N3 -n6 2>&1 | grep -o '[0-9]*$' | tail -n1)
mkfifo quiet
exec {idle}<>quiet
srun --jobid="$job" -N2 bash -c 'echo early; read -r a; echo "$a"; read -r a; exit 3' <quiet >own 2>/dev/null &
eventually 2 grep -c early own
expect 'Node 1 (n2), 1 task(s): 1' bash -c "sattach --layout $job.0 | grep -o 'Node 1.*1'"
echo late | sattach -l --output-filter=1 "$job.0" >seen 2>seen.err &
observer=$!
eventually $'1: early\n1: late' cat seen
eventually 2 grep -c late own
echo >&$idle
wait $observer && fail "sattach hid the tasks' status"
refused 'Invalid job id' sattach "$job.9"
refused 'batch' sattach "$job.batch"
expect $'n1\nn2\nn3' bash -c "srun --jobid=$job printenv SLURMD_NODENAME | sort"

head -c 20000000 /dev/urandom >large
chmod 640 large
touch -d 2001-02-03 large
sbcast -p -j "$job" large 'copy.%N'
for node in n1 n2 n3; do cmp large copy.$node; done
expect "$(stat -c '%a %y' large)" stat -c '%a %y' copy.n3
refused 'exists' sbcast -j "$job" task.sh 'copy.%N'
sbcast -f -w n2 -j "$job" task.sh 'copy.%N'
cmp task.sh copy.n2
cmp large copy.n1
refused 'not one of the job' sbcast -w n9 -j "$job" large x
expect "$PWD/slurm_bcast_$job" bash -c "srun --jobid=$job -n1 --bcast readlink /proc/self/exe | sed 's/\.[0-9_]*$//'"
