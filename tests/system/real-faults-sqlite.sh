#!/usr/bin/env bash
# Each kind of real fault once, on SQLite, after a test of the audit itself. No time is judged.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

[[ -x /usr/bin/python3 ]] || skip 'it needs python3'
PYTHONPATH=$SOURCE_DIR/tests /usr/bin/python3 -B -m unittest --quiet faults.test_audit
need_root
TMPDIR=$WORK "$SOURCE_DIR/scripts/real-faults" --programs "$ALLOT_BUILD/bin" --store sqlite --faults 0 --hold 1 ||
  exit
