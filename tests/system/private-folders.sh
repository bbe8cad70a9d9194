#!/usr/bin/env bash
# Each job has its own /tmp and /dev/shm, which its steps share and which do not outlast it.
if ((EUID == 0)) && [[ ${1-} != isolated ]] && unshare --mount true; then
  exec unshare --mount bash "$0" isolated
fi
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root
[[ ${1-} == isolated ]] || skip 'this machine cannot make mount namespaces'

# The cluster lies below /tmp, as does BasePath. What jobs write must lie elsewhere.
shared=$(mktemp -d /var/tmp/allot-test.XXXXXX)
at_exit rm -rf "$shared"
chmod 1777 "$shared"
cd "$shared"
cat >"$WORK/etc/init" <<SCRIPT
#!/bin/sh
echo \$SLURM_JOB_ID >>$shared/init
[ ! -e $shared/refuse ] || { echo no room; exit 1; }
SCRIPT
chmod +x "$WORK/etc/init"
cat >"$WORK/etc/job_container.conf" <<CONF
NodeName=n1 AutoBasePath=true BasePath=$WORK/base-%n InitScript=$WORK/etc/init
NodeName=n2 BasePath=none
NodeName=n3 BasePath=$WORK Dirs=$shared/scratch Shared=true
NodeName=n4 BasePath=$WORK Dirs=$CLUSTER/run
CONF
start_cluster <<'CONF'
NamespaceType=namespace/tmpfs
PrologFlags=Contain
DefMemPerCPU=10
NodeName=n[1-4] CPUs=2 RealMemory=100
PartitionName=main Nodes=ALL Default=YES
CONF
store=$WORK/base-n1/allot.n1
name=${WORK##*/}.file

cat >job.sh <<'SCRIPT'
#!/bin/sh
exec >$SLURM_JOB_ID.out 2>&1
stat -c '%U %a' /tmp
ls /dev/shm
echo $SLURM_JOB_ID | tee /tmp/$1 >/dev/shm/$1
ln -s $PWD /tmp/link
touch $SLURM_JOB_ID.wrote
until [ -e go ]; do sleep 0.05; done
srun cat /tmp/$1 /dev/shm/$1
SCRIPT
first=$(as "$U1" sbatch --parsable -w n1 job.sh "$name")
second=$(as "$U1" sbatch --parsable -w n1 job.sh "$name")
eventually '' test -e "$first.wrote" -a -e "$second.wrote"
expect '' find /tmp /dev/shm -maxdepth 1 -name "$name"
expect "$first" cat "$store/$first.0/_tmp/$name"
crash agent-n1 # Its socket is made anew.
revive
touch go
eventually '' squeue -h
for job in "$first" "$second"; do expect "$U1 700"$'\n'"$job"$'\n'"$job" cat "$job.out"; done
expect '' ls "$store"
expect 2 grep -c . init # So the link was not followed.

sbatch -Q --wait -w n2 --wrap "test -e $CONFIG"

# Other folders, and a mount that the node makes later.
mkdir scratch auto
touch scratch/hidden
mount -t tmpfs --make-shared tmpfs auto
at_exit umount -R "$shared/auto"
mkdir auto/home
job=$(submit -w n3 --wrap "test -e $CONFIG -a ! -e scratch/hidden && touch waits &&
  until [ -e auto/home/file ]; do sleep 0.05; done")
eventually '' test -e waits
mount -t tmpfs tmpfs auto/home
touch auto/home/file
eventually COMPLETED recorded "$job" State

job=$(submit -w n4 --wrap true)
eventually drained sinfo -h -n n4 -o %T
[[ $(sinfo -h -n n4 -o %E) == *"$CLUSTER/run, which Dirs would hide"* ]] || fail "$(sinfo -R)"
scancel "$job"

# They go even if allot-step is killed, or their keeper, or both.
hold() {
  job=$(submit -w n1 --no-requeue --wrap "touch /tmp/mine $1; exec sleep 600")
  eventually '' test -e "$1"
  step=$(find "$CLUSTER/spool/agent-n1/logins" -name "*.$job.*" | sed 's/.*\.//')
}
hold step-dies
kill -KILL "$(pgrep --oldest -f "allot-step $CLUSTER/spool/agent-n1 $step")"
eventually '' ls "$store"
eventually '' squeue -h
hold keeper-dies
kill -KILL "$(pgrep --newest -f "allot-step $CLUSTER/spool/agent-n1 $step")"
eventually NODE_FAIL recorded "$job" State
eventually '' ls "$store"
eventually '' squeue -h
hold both-die
mapfile -t pids < <(pgrep -f "allot-step $CLUSTER/spool/agent-n1 $step")
kill -STOP "${pids[@]}"
kill -KILL "${pids[@]}"
eventually '' ls "$store"
eventually '' squeue -h

echo "A folder that a user puts in the place of the node's is not taken for it."
hold swapped
mv "$store" "$store.moved"
install -d -m 700 -o "$U1" "$store"
refused 'is open to another user' srun --jobid="$job" --overlap true
rmdir "$store"
mv "$store.moved" "$store"
scancel "$job"
eventually '' squeue -h

touch refuse
submit -w n1 --wrap true >/dev/null
eventually drained sinfo -h -n n1 -o %T
[[ $(sinfo -h -n n1 -o %E) == *'init exited with status 1: no room' ]] || fail "$(sinfo -R)"
