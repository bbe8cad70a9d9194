#!/usr/bin/env bash
# A cluster of the previous release is upgraded in the order of docs/packages.md, under running jobs and steps. At
# each stage new work runs too, from old commands and from new. ALLOT_PREVIOUS is the folder of the old programs.
# SQLite only: the previous release has no other store.
# shellcheck disable=SC2016 # The jobs expand their variables.
previous=${ALLOT_PREVIOUS:+$(realpath -m "$ALLOT_PREVIOUS")}
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

[[ $previous ]] || skip 'ALLOT_PREVIOUS names no programs to upgrade from; scripts/build-previous makes them'
[[ -x $previous/allot-controller ]] || fail "ALLOT_PREVIOUS: $previous has no allot-controller"
current=$ALLOT_BUILD/bin
cp -a "$previous" "$WORK/bin"
PATH=$WORK/bin:$PATH

# replace PROGRAM...: as a package manager does, under whatever is running it.
replace() { (cd "$current" && cp -a --remove-destination "$@" "$WORK/bin"); }

# restart DAEMON: as systemd does.
restart() {
  kill -TERM "$(pid_of "$1")"
  eventually dead life "$(pid_of "$1")"
  revive
}

# runs FOLDER PROGRAM PID: that process is running that release's program.
runs() { cmp -s "/proc/$3/exe" "$1/$2" || fail "process $3 is not $1/$2"; }

# works_from FOLDER: with those commands, a job and its step run on both nodes, and are recorded.
works_from() {
  local PATH=$1:$PATH job
  job=$(submit -N2 -o new.out --wrap 'srun printenv SLURMD_NODENAME; exit 3')
  eventually 'FAILED|3:0' recorded "$job" State,ExitCode
  expect $'n1\nn2' sort new.out
  expect $'0: in\n1: in' bash -o pipefail -c 'echo in | srun -Q -l -N2 cat | sort'
  expect 'n[1-2] mixed' sinfo -h -o '%N %T'
}

# undisturbed: the old work has the same processes, and the held step's streams flow.
lines=0
undisturbed() {
  local pid
  while read -r pid; do runs "$previous" allot-step "$pid"; done <keepers
  expect $'RUNNING\nRUNNING\nRUNNING\nPENDING' squeue -h -S i -j "$batch,$doomed,$held,$waiting" -o %T
  echo $((++lines)) >&3
  eventually 2 grep -cx "$lines" held.out
}

start_cluster <<'CONF'
SelectTypeParameters=CR_CPU
NodeName=n[1-2] CPUs=4
PartitionName=main Nodes=ALL Default=YES
CONF
ended=$(submit --wrap 'exit 9')
eventually 'FAILED|9:0' recorded "$ended" State,ExitCode

cat >task <<'END'
#!/bin/sh
echo $PPID >>keepers
until [ -e go ]; do sleep 0.1; done
exit 4
END
chmod +x task
batch=$(submit -N2 -o batch.out --wrap 'echo $PPID >>keepers; srun ./task; echo step $?; srun echo later; exit 7')
doomed=$(submit -w n1 --wrap 'exec ./task')
mkfifo input
"$previous/srun" -Q -J held -N2 sh -c 'echo $PPID >>keepers; cat; exit 5' <input >held.out &
srun=$!
exec 3>input
eventually 6 grep -c . keepers
held=$(squeue -h -n held -o %i)
waiting=$(submit -d "afternotok:$batch" -o waiting.out --wrap 'echo $SLURM_JOB_ID')
undisturbed

echo 'The controller goes first.'
replace allot-controller
restart controller
runs "$current" allot-controller "$(pid_of controller)"
undisturbed
works_from "$previous"
works_from "$current"

echo 'Then one node. The other agent stays old, and starts the new allot-step.'
replace .
restart agent-n1
runs "$current" allot-agent "$(pid_of agent-n1)"
runs "$previous" allot-agent "$(pid_of agent-n2)"
undisturbed
works_from "$previous"
works_from "$current"

echo 'Then the rest.'
restart agent-n2
restart login
undisturbed
works_from "$previous"
works_from "$current"

echo 'Old steps can be asked and signalled, and end with their own results.'
eventually "$batch.0|2" sstat -nP -j "$batch.0" -o JobID,NTasks
scancel "$doomed"
eventually CANCELLED field "$doomed" %T
touch go
exec 3>&-
status=0
wait "$srun" || status=$?
expect 5 echo "$status"
eventually COMPLETED recorded "$waiting" State
expect "$waiting" cat waiting.out
expect $'step 4\nlater\nlater' grep -v '^srun:' batch.out
expect "$ended|9:0
$ended.batch|9:0
$batch|7:0
$batch.batch|7:0
$batch.0|4:0
$batch.1|0:0" sacct -nPD -j "$ended,$batch" -o JobID,ExitCode
expect 6 grep -c . keepers
