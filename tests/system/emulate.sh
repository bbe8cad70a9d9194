#!/usr/bin/env bash
# `allot up --emulate`: jobs on nodes that start no process, and the death of each daemon.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

# count KEY: one of the emulator's figures.
count() {
  local report=$CLUSTER/run/emulator.json
  rm -f "$report"
  kill -USR1 "$(pid_of emulator)"
  eventually '' test -e "$report"
  grep -oP "\"$1\":\\K[0-9]+" "$report"
}

# tally COMMAND...: how often it prints each line.
tally() { "$@" | sort | uniq -c | xargs; }

cat >"$CONFIG" <<END
SelectType=select/cons_tres
GresTypes=gpu
MaxArraySize=10000
NodeName=n[1-1200] CPUs=2 RealMemory=1000
NodeName=g1 CPUs=2 Gres=gpu:2
NodeName=later State=FUTURE
PartitionName=main Nodes=ALL Default=YES
END
at_exit allot down --dir "$CLUSTER"
refused 'try --emulate' allot up --config "$CONFIG" --dir "$CLUSTER"
refused 'for use with --emulate' allot up --connections 2 --config "$CONFIG" --dir "$CLUSTER"
refused 'a number above 0' allot up --emulate --connections 0 --config "$CONFIG" --dir "$CLUSTER"
allot up --emulate --connections 2 --config "$CONFIG" --dir "$CLUSTER" | grep -c 'with 1201 emulated nodes' >/dev/null
eval "$(allot env --dir "$CLUSTER")"
expect '1201 idle' sinfo -h -t idle -o '%D %T'
expect 2 count connected
refused 'running with --connections 2' allot up --connections 3 --dir "$CLUSTER"

# Nothing is run.
job=$(submit --array=1-3000 --wrap 'touch ran; exit 1')
eventually '3000 COMPLETED' tally recorded "$job" State
eventually 3000 count forgotten
expect '' ls
refused 'is an emulated node, which runs no tasks' srun true
salloc -Q true

job=$(submit --gpus=2 --wrap 'sleep 0.5 0.01m')
eventually 'COMPLETED|g1' recorded "$job" State,NodeList
(($(recorded "$job" ElapsedRaw) >= 1))

job=$(submit --wrap 'sleep infinity')
eventually RUNNING field "$job" %T
scontrol suspend "$job"
scontrol resume "$job"
scancel -s USR1 "$job"
scancel -s WINCH --batch "$job"
expect RUNNING field "$job" %T
scancel -s USR2 --batch "$job"
eventually 'FAILED|0:12' recorded "$job" State,ExitCode

# The end of a reservation is the quickest time limit.
scontrol create reservation ReservationName=brief StartTime=now Duration=10 Nodes=n1 "Users=$(id -un)" >/dev/null
job=$(submit --reservation=brief --time=2 --wrap 'sleep infinity')
eventually RUNNING field "$job" %T
scontrol update reservation brief EndTime=now >/dev/null
eventually TIMEOUT recorded "$job" State

job=$(submit --wrap 'sleep 1d')
eventually RUNNING field "$job" %T
scancel "$job"
eventually 'CANCELLED|0:15' sacct -nP -j "$job.batch" -o State,ExitCode

# The controller dies under jobs that are running, ending and waiting.
before=$(count launched)
lasting=$(submit --array=1-100 --wrap 'sleep infinity')
job=$(submit --array=1-6000 --wrap 'sleep 0.5')
emulator=$(pid_of emulator)
for _ in 1 2; do
  crash controller
  revive
done
scontrol reconfigure
expect "$emulator" pid_of emulator
eventually '6000 COMPLETED' tally sacct -nPXD -j "$job" -o State
expect '100 RUNNING' tally field "$lasting" %T
expect $((before + 6100)) count launched
expect 100 count running
expect 0 count launched_twice

# Nodes are added, and so is a prolog.
printf '%s\n' 'NodeName=x[1-3]' 'Prolog=/bin/false' 'PrologFlags=Contain' >>"$CONFIG"
revive
expect 1204 count nodes
job=$(submit -w 'x[1-3]' --wrap true)
eventually '3 COMPLETED' tally sacct -nP -j "$job" -o State

# Stopping and starting is no reboot, and the folder stays emulated.
allot down --dir "$CLUSTER"
expect dead life "$emulator"
allot up --connections 50 --dir "$CLUSTER" >/dev/null
expect '1204 idle' sinfo -h -t idle -o '%D %T'
expect 50 count connected
expect "100 CANCELLED by $EUID" tally recorded "$lasting" State

# The emulator's death is one.
job=$(submit --no-requeue --wrap 'sleep infinity')
eventually 1 count running
crash emulator
revive
eventually NODE_FAIL recorded "$job" State
expect 1204 sinfo -h -t down -o %D
expect 0 count launched
(($(grep -c 'is out of service' "$CLUSTER/log/controller.log") < 1204))

if ((EUID == 0)); then
  install -d -o "$U1" "$WORK/own"
  install -D -t "$WORK/bin" "$ALLOT_BUILD"/bin/{allot,allot-{agent,cert,controller,emulate},sbatch}
  own=(as "$U1" env "PATH=$WORK/bin:$PATH" "ALLOT_SOCKET=$WORK/own/run/allot.sock")
  at_exit "${own[@]}" allot down --dir "$WORK/own"
  "${own[@]}" allot up --emulate --dir "$WORK/own" >/dev/null
  "${own[@]}" sbatch -Q --wait --wrap 'sleep 0.1'
fi

at_exit allot down --dir "$WORK/real"
echo 'NodeName=n1' >"$WORK/etc/real.conf"
allot up --config "$WORK/etc/real.conf" --dir "$WORK/real" >/dev/null
refused 'has real nodes' allot up --emulate --dir "$WORK/real"
