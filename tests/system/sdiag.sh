#!/usr/bin/env bash
# sdiag counts what really happened, in Slurm's layout, and only an operator may reset it.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root

start_cluster <<'CONF'
ClusterName=lab
NodeName=n1 CPUs=1
PartitionName=main Nodes=ALL Default=YES
CONF

# counter NAME: the first value of that name.
counter() { sdiag | awk -F ': *' -v name="$1" '!seen && $1 ~ "^\t?" name "$" { print $2; seen = 1 }'; }
jobs_counted() { sdiag | awk '/^Jobs / { printf "%s%s", $2, $3 " " }'; }
# rows KIND COMMAND...: the lines under "statistics by KIND", as name, id, count, mean and total.
rows() {
  local kind=$1
  shift
  "$@" | sed -nE "/statistics by $kind/,/^\$/s/^\t(\S+) +\( *([0-9]+)\) count:([0-9]+) +ave_time:([0-9]+) +total_time:/\1 \2 \3 \4 /p"
}
count_of() { rows "$1" sdiag | awk -v name="$2" '$1 == name { print $3 }'; }
users_seen_by() { rows user as "$1" sdiag -i | cut -d' ' -f1 | paste -sd' '; }

as "$U1" sbatch -Q --wait --array=1-3 --wrap true
as "$U1" sbatch -Q --wrap 'sleep 600'
waiting=$(as "$U2" sbatch --parsable --wrap true)
scancel "$(submit --hold --wrap true)"
eventually 'submitted:6 started:4 completed:3 canceled:1 failed:0 pending:1 running:1 ' jobs_counted
expect 4 count_of message REQUEST_SUBMIT_BATCH_JOB
expect 1 count_of user "$U2"
expect 0 counter 'Turned away'
eventually 0 counter 'DBD Agent queue size'
for name in 'Server thread count' 'Total cycles' 'Committed bytes' 'Memory \\(MiB\\)' 'Connected agents'; do
  (($(counter "$name") > 0)) || fail "sdiag gives no $name"
done
read -r count median p90 p99 most < <(sdiag | awk '$1 == "submit_batch_job" { print $2, $3, $4, $5, $6 }')
((count == 4 && 0 < median && median <= p90 && p90 <= p99 && p99 <= most)) || fail 'the percentiles are out of order'

# The Prometheus exporter tells the two schedulers' lines apart by their order.
exported() {
  sdiag | cut -d: -f1 | grep -oE '^(Server thread|Agent queue|DBD Agent)|^\s+(Last cycle$|Mean cycle$|Depth Mean$|Total backfilled jobs)' |
    tr -d '\t' | paste -sd,
}
expect 'Server thread,Agent queue,DBD Agent,Last cycle,Mean cycle,Total backfilled jobs,Total backfilled jobs,Last cycle,Mean cycle,Depth Mean' exported

for kind in message user; do
  rows "$kind" sdiag -a --no-trunc | sort -csk3,3nr
  rows "$kind" sdiag -i | sort -csk2,2n
  rows "$kind" sdiag -T | sort -csk4,4nr
  rows "$kind" sdiag --sort-by-time | sort -csk5,5nr
done

expect "root $U1 $U2" users_seen_by "$U2"
echo PrivateData=usage >>"$CONFIG"
scontrol reconfigure
expect "$U2" users_seen_by "$U2"
expect "root $U1 $U2" users_seen_by root

refused 'slurm_reset_statistics: Access/permission denied' as "$U2" sdiag -r
refused elsewhere sdiag -r -M elsewhere
SLURM_CLUSTERS=elsewhere refused elsewhere sdiag
refused 'not supported' sdiag --yaml
refused "unexpected word 'now'" sdiag now
expect 6 counter 'Jobs submitted'

sacctmgr -iQ add account staff >/dev/null
sacctmgr -iQ add user "$U2" account=staff adminlevel=operator >/dev/null
expect 'Reset scheduling statistics' as "$U2" sdiag -r -M lab
expect 'submitted:0 started:0 completed:0 canceled:0 failed:0 pending:1 running:1 ' jobs_counted
expect '' count_of message REQUEST_SUBMIT_BATCH_JOB
scancel "$waiting"
expect 'submitted:0 started:0 completed:0 canceled:1 failed:0 pending:0 running:1 ' jobs_counted

# A new controller counts events from zero, and jobs as they are.
crash controller
revive
expect 'submitted:0 started:0 completed:0 canceled:0 failed:0 pending:0 running:1 ' jobs_counted
