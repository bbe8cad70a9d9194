#!/usr/bin/env bash
# Keys and state are their owner's alone. No key, password or job's environment reaches a log or a command line.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

echo 'StoragePass=swordfish' >"$WORK/etc/slurmdbd.conf"
umask 0
start_cluster <<'CONF'
AccountingStorageType=accounting_storage/slurmdbd
AccountingStoragePass=swordfish
JobCompPass=swordfish
NodeName=n1 CPUs=2
PartitionName=main Nodes=ALL Default=YES
CONF
export TOKEN=swordfish
job=$(submit --wrap 'srun sh -c "touch started; sleep 600"')
eventually started ls started

expect 600 sh -c "find '$CLUSTER' -type f \( -name '*key.pem' -o -name '*.db*' \) -printf '%m\n' | sort -u"
key=$(sed -n 2p "$(find "$CLUSTER" -name ca-key.pem)")
shown() {
  cat "$CLUSTER"/log/*
  scontrol show config
  scontrol -d show job "$job"
  allot check "$CONFIG" || true
  pgrep -af "$CLUSTER"
}
said=$(shown 2>&1)
[[ $said == *allot-step* ]] || fail 'no command lines were seen'
[[ $said != *swordfish* && $said != *"$key"* ]] || fail "a secret is shown: $(grep -e swordfish -e "$key" <<<"$said")"
expect '' sh -c "grep -rls swordfish '$CLUSTER/spool' || true"
