#!/usr/bin/env bash
# Whom a local cluster serves, run from an installed tree.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root

install_to "$WORK/prefix"
bin=$WORK/prefix/bin

# on DIR USER COMMAND...: with nothing but what `allot env` gives.
on() {
  local exports
  exports=$(as "$(stat -c %U "$1")" "$bin/allot" env --dir "$1")
  as "$2" env -i PATH=/usr/bin:/bin sh -c "$exports"'; exec "$@"' - "${@:3}"
}

echo "A user's cluster serves that user alone."
own=$WORK/jobs/own
at_exit as "$U1" "$bin/allot" down --dir "$own"
as "$U1" "$bin/allot" up --dir "$own" >/dev/null
expect "$(uname -n | cut -d. -f1) $(nproc) idle" on "$own" "$U1" sinfo -h -o '%N %c %T'
on "$own" "$U1" sbatch -Q --wait -o own.out --wrap 'id -un'
expect "$U1" cat own.out
refused 'denied' on "$own" "$U2" sbatch --wrap true
for verb in up env down; do
  refused 'belongs to another user' allot "$verb" --dir "$own"
  refused 'belongs to another user' as "$U2" "$bin/allot" "$verb" --dir "$own"
done
as "$U1" ln -s "$WORK/etc" planted
refused 'planted' allot up --dir planted
expect '' ls "$WORK/etc"

echo 'The demo runs without root, away from the checkout.'
cp "$SOURCE_DIR/scripts/demo" demo
as "$U1" ./demo "$bin" >demo.out
grep -q '148933 primes' demo.out

echo "Root's cluster serves everyone, whatever its umask and wherever its programs lie."
mkdir -m 700 "$WORK/private" "$CLUSTER"
cp -a "$bin" "$WORK/private"
at_exit allot down --dir "$CLUSTER"
(umask 077 && "$WORK/private/bin/allot" up --dir "$CLUSTER" >/dev/null)
on "$CLUSTER" "$U2" sbatch -Q --wait -o shared.out --wrap 'id -un; squeue -h -o %u'
expect "$U2"$'\n'"$U2" cat shared.out
refused 'Permission denied' as "$U2" ls "$CLUSTER/tls"
