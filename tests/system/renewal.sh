#!/usr/bin/env bash
# Certificates past two thirds of their life are warned of, or with a signing key renewed and used at once.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
faketime=$(compgen -G '/usr/lib/*/faketime/libfaketimeMT.so.1' | head -n 1) || skip 'it needs libfaketime'

start_cluster <<<'NodeName=n[1-2] CPUs=1
PartitionName=main Nodes=ALL Default=YES'
pki=$(dirname "$(find "$CLUSTER" -name ca-key.pem)")
set_clock() { echo "$1" >clock.new && mv clock.new clock; }
restart() {
  crash "$@"
  # libfaketime allocates as it starts and jemalloc reads the clock as it does, so the usual allocator goes first.
  LD_PRELOAD="$faketime libstdc++.so.6 libc.so.6" FAKETIME_TIMESTAMP_FILE=$PWD/clock FAKETIME_NO_CACHE=1 \
    FAKETIME_DONT_FAKE_MONOTONIC=1 revive
}
logs() { grep -q "$2" "$CLUSTER/log/$1.log"; }
keys=$(cat "$pki"/*/*/key.pem)
certificates=$(cat "$pki"/*/*/cert.pem)

set_clock +2400d
restart controller login agent-n1 agent-n2
refused '' grep -r renew "$CLUSTER/log"

set_clock +2500d
restart controller
for daemon in controller login agent-n1 agent-n2; do
  eventually '' logs "$daemon" 'expires at .*cannot be renewed: the controller has no signing key'
done
expect "$certificates" cat "$pki"/*/*/cert.pem

echo 'With the key, all are renewed but a revoked one.'
allot cert revoke n2
revoked=$(cat "$pki/compute/n2/cert.pem")
cp -p "$pki/ca-key.pem" "$pki"/controller/*
renewed() { scontrol reconfigure && logs "$1" 'renewed the certificate in'; } # Agents look at each Welcome.
for daemon in login agent-n1; do eventually '' renewed "$daemon"; done
expect "$revoked" cat "$pki/compute/n2/cert.pem"
allot cert readmit --force "$pki/compute/n2"
renewals_of_n2() { grep -c 'renewed the certificate in' "$CLUSTER/log/agent-n2.log"; }
eventually 1 renewals_of_n2
restart controller
logs controller 'renewed the certificate in'
echo "$revoked" >"$pki/compute/n2/cert.pem" # So that its link is one made with the first.
restart agent-n2
eventually 2 renewals_of_n2
expect "$keys" cat "$pki"/*/*/key.pem

echo 'Once the first ones have expired, the new ones serve: from memory, and from their files.'
set_clock +3700d
restart agent-n1
eventually $'idle\nidle' sinfo -hN -o %T
expect 2 sh -c 'srun -Q -N 2 echo | wc -l'

echo 'So is the next, over a link that was made with the first.'
set_clock +5000d
scontrol reconfigure
eventually 3 renewals_of_n2
restart controller
eventually $'idle\nidle' sinfo -hN -o %T
expect 2 sh -c 'srun -Q -N 2 echo | wc -l'
