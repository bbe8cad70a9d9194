#!/usr/bin/env bash
# bench/run's rows at a tiny scale. Each checks that every job ends exactly once; no time is judged.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

[[ -x /usr/bin/python3 ]] || skip 'it needs python3'
export PYTHONDONTWRITEBYTECODE=1 TMPDIR=$WORK/scratch
mkdir "$TMPDIR"

measure() { "$SOURCE_DIR/bench/run" --build "$ALLOT_BUILD" --out "$WORK/out" --scale 0.001 --no-charts "$@"; }

# found ROW KEY...: that part of the row's results.
found() {
  /usr/bin/python3 -c 'import functools, json, sys
print(functools.reduce(dict.get, sys.argv[2:], json.load(open(sys.argv[1]))["rows"]))' "$WORK/out/results.json" "$@"
}

measure --only array
[[ $(found array status) != skipped ]] || skip "$(found array reason)"
measure --only separate,separate_postgres,slow_sync,running,running_arrays,clients,watched,reconnect,endurance,endurance_arrays,growth

for row in array separate separate_postgres slow_sync; do expect 1000 found $row checked history COMPLETED; done
for row in endurance endurance_arrays; do expect 10000 found $row checked history COMPLETED; done
expect 100 found growth tenths separate checked history COMPLETED
expect 2005 found running checked history CANCELLED
expect 2000 found running_arrays checked history CANCELLED
expect 6500 found watched checked history COMPLETED
expect 20 found reconnect checked emulator connected
((EUID != 0)) || expect 20 found clients checked history CANCELLED

# The audit notices a job that history lacks, and one that nobody submitted.
measure --only separate --keep "$WORK/kept"
audit() {
  PYTHONPATH=$SOURCE_DIR/bench /usr/bin/python3 -c 'import pathlib, sys, types
from table import audit
accepted = dict.fromkeys(range(1, int(sys.argv[2]) + 1), 1)
cluster = types.SimpleNamespace(folder=pathlib.Path(sys.argv[1]), accepted=accepted, database=None, run=lambda *_: "")
audit.check_history(cluster, {"COMPLETED": 1000})' "$WORK"/kept/separate.* "$1"
}
audit 1000
refused 'history lacks 1 acknowledged' audit 1001
refused 'never acknowledged' audit 999

# A row that cannot work says why, and leaves nothing behind either.
refused 'Invalid' measure --only array --set MaxArraySize=10
expect failed found array status
expect '' ls "$TMPDIR"
