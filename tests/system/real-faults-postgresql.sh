#!/usr/bin/env bash
# Each kind of real fault once, with two controllers on PostgreSQL and its standby. No time is judged.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root

[[ -x /usr/bin/python3 ]] || skip 'it needs python3'
TMPDIR=$WORK "$SOURCE_DIR/scripts/real-faults" --programs "$ALLOT_BUILD/bin" --faults 0 --hold 1 || exit
