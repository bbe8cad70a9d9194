#!/usr/bin/env bash
# A job is charged its CPUs' share of the node's energy, once however many steps it runs.
# SQLite only: it is about the nodes.
if [[ -z ${IN_OWN_MOUNTS:-} ]] && unshare --mount true 2>/dev/null; then
  IN_OWN_MOUNTS=1 exec unshare --mount bash "$0"
fi
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
[[ -n ${IN_OWN_MOUNTS:-} ]] || skip 'it needs a mount namespace, for a made-up /sys/class'

mount -t tmpfs none /sys/class
meter=/sys/class/hwmon/hwmon0
mkdir -p $meter
echo power_meter >$meter/name
echo 400000000 >$meter/power1_average
start_cluster <<'END'
AcctGatherEnergyType=acct_gather_energy/ipmi
JobAcctGatherFrequency=task=30,energy=10
NodeName=n1 CPUs=4
PartitionName=main Nodes=ALL Default=YES
END

has_drawn() { (($(sstat -nP -j "$1" -o ConsumedEnergyRaw) >= $2)) && echo yes; }

job=$(submit -c2 --wrap "srun sh -c 'until [ -e enough ]; do sleep 0.05; done'")
eventually yes has_drawn "$job.0" 200
touch enough
eventually COMPLETED recorded "$job" State
joules=$(recorded "$job" ConsumedEnergyRaw)
((joules >= 200)) || fail "the job drew $joules J, less than its step"
expect "$joules" sacct -nP -j "$job.batch" -o ConsumedEnergyRaw
expect true jq '.energy_joules / .time.elapsed_seconds | . > 100 and . < 201' <(seff --json "$job")

rm $meter/power1_average
unmetered=$(submit --wrap true)
eventually 'COMPLETED|' recorded "$unmetered" State,ConsumedEnergy
expect null jq .energy_joules <(seff --json "$unmetered")
