#!/usr/bin/env bash
# A full disk refuses new work and says so, loses nothing, and needs no restart once there is room.
# SQLite only: tests/faults fills the disk under PostgreSQL.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root

mkdir -p "$CLUSTER/state"
mount -t tmpfs -o size=48m,mode=700 tmpfs "$CLUSTER/state" || skip 'it cannot mount a small file system'
at_exit umount --lazy "$CLUSTER/state"
start_cluster <<'CONF'
DefMemPerCPU=1
NodeName=n1 CPUs=2 RealMemory=100
PartitionName=main Nodes=ALL Default=YES
CONF

running=$(submit --wrap 'echo ran >>runs; until [ -e go ]; do sleep 0.05; done; echo done >ended; exit 7')
eventually ran cat runs
cat /dev/zero >"$CLUSTER/state/filler" 2>/dev/null || true

# The log has some room of its own, so fill that with jobs that each bring a large script.
accepted=()
while
  { echo '#!/bin/sh'; head -c 700000 /dev/urandom | base64 | sed 's/^/#/'; } >large.sh
  job=$(submit --hold large.sh 2>complaint)
do
  accepted+=("$job")
  ((${#accepted[@]} < 100)) || fail 'the disk never filled'
done
grep -q 'No space left on device' complaint || fail "sbatch said: $(<complaint)"
refused 'No space left on device' sbatch --wrap true
expect RUNNING field "$running" %T

touch go
eventually "done" cat ended
crash controller
rm "$CLUSTER/state/filler"
revive
eventually 'FAILED|7:0' recorded "$running" State,ExitCode
expect "${accepted[*]}" bash -c 'squeue -h -t PD -o %i -S i | xargs'

# Again, and this time the same controller recovers.
attempt=0
cat /dev/zero >"$CLUSTER/state/filler" 2>/dev/null || true
while echo "# $((++attempt))" >>large.sh && submit --hold large.sh >/dev/null 2>&1; do
  ((attempt < 100)) || fail 'the disk never filled'
done
rm "$CLUSTER/state/filler"
eventually '' sbatch --quiet --wait --wrap 'echo ran >>runs'
expect $'ran\nran' cat runs
