#!/usr/bin/env bash
# /slurmdb/v0.0.44, as a portal would use it, and --json on sacct and sacctmgr.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/http.bash
source "$SOURCE_DIR/tests/system/http.bash"

echo 'PrivateData=jobs' >"$WORK/etc/slurmdbd.conf"
start_http_cluster <<'END'
ClusterName=lab
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageTRES=license/ansys
Licenses=ansys:4
SelectTypeParameters=CR_CPU
NodeName=n[1-2] CPUs=2 RealMemory=100
PartitionName=main Nodes=ALL Default=YES
END

DB=/slurmdb/v0.0.44
post() { call POST "$DB/$1" --fail-with-body -H 'Content-Type: application/json' -d "$2" | jq -c '.errors + .warnings'; }
remove() { call DELETE "$DB/$1" --fail-with-body | jq -c "$2"; }
shown() { sacctmgr -nP show "$@"; }
# same PATH COMMAND...: both give the same records.
same() { expect "$(get "$DB/$1" 'del(.meta)')" eval "${*:2} --json | jq -c 'del(.meta)'"; }

expect true get $DB/ping '.pings[0].responding'
expect '{"type":"license","name":"ansys","id":1001}' get $DB/tres '.TRES[-1]'
expect 'lab n[1-2] 4 root' get $DB/clusters '.clusters[] | "\(.name) \(.nodes) \(.tres[0].count) \(.associations.root.account)"'

# A portal makes a project.
expect '[]' post qos '{"qos": [{"name": "short", "priority": 7, "flags": ["DENY_LIMIT"], "usage_factor": 0.5,
  "preempt": {"list": ["normal"], "mode": ["REQUEUE"], "exempt_time": 90},
  "limits": {"grace_time": 30, "max": {"wall_clock": {"per": {"job": {"set": true, "number": 20}}},
    "tres": {"per": {"user": [{"type": "cpu", "count": 3}, {"type": "license", "name": "ansys", "count": 1}]}}}}}]}'
qos_line='7|DenyOnLimit|0.500000|normal|requeue|00:01:30|00:00:30|00:20:00|cpu=3,license/ansys=1'
qos_format=format=priority,flags,usagefactor,preempt,preemptmode,preemptexempttime,gracetime,maxwall,maxtrespu
expect "$qos_line" shown qos short $qos_format
expect '[]' post accounts '{"accounts": [{"name": "science", "description": "faculty", "organization": "campus"}]}'
expect '[]' post accounts_association '{"association_condition": {"accounts": ["physics"],
  "association": {"parent": "science", "fairshare": 5, "maxjobs": 9, "qoslevel": ["normal", "short"]}}}'
expect '[]' post users_association "{\"association_condition\": {\"accounts\": [\"physics\", \"science\"], \"users\": [\"$U1\"],
  \"wckeys\": [\"lasers\"]}, \"user\": {\"defaultaccount\": \"physics\"}}"
expect '[]' post associations "{\"associations\": [{\"account\": \"physics\", \"user\": \"$U1\", \"max\": {\"jobs\": {\"total\": 4}}},
  {\"account\": \"physics\", \"user\": \"$U2\", \"shares_raw\": 2}]}"
expect "|5|9|
$U2|2|9|
$U1|1|9|4" shown assoc account=physics format=user,share,maxjobs,maxsubmit
expect "/science/physics/0-$U1/ true 9 true [\"normal\",\"short\"]" get "$DB/associations?user=$U1&account=physics" \
  '.associations[] | "\(.lineage) \(.is_default) \(.max.jobs.active.number) \(.max.jobs.accruing.infinite) \(.qos)"'
expect 'physics 2 lasers' get "$DB/user/$U1?with_assocs&with_wckeys=true" \
  '.users[] | "\(.default.account) \(.associations | length) \(.wckeys[0].name)"'
expect '[]' get $DB/account/nowhere .accounts

# What is read can be sent back, and changes nothing.
registry() { shown qos && shown assoc woplimits && shown account && shown user; }
before=$(registry)
for listing in qos accounts users 'associations?Exclude%20limits%20from%20parents'; do
  post "${listing%\?*}" "$(call GET "$DB/$listing")" >/dev/null
done
expect "$before" registry

same qos sacctmgr show qos
same associations sacctmgr show assoc
same 'accounts?WithAssociations' sacctmgr show account withassoc
same 'users?with_wckeys' sacctmgr show user
same wckeys sacctmgr show wckey
same clusters sacctmgr show cluster
same tres sacctmgr show tres
expect "$U1" eval "sacctmgr --json show user account=science | jq -r '.users[].name'"
refused '--json with show transactions' sacctmgr --json show transactions

# History.
job=$(submit -J $'a "name"\xff' -A physics -L ansys -N2 -t 5 --wrap 'srun -J twice true; exit 3')
held=$(submit -H --array=1-3 --wrap true)
allot wait -q "$job" || true
expect '["FAILED"] 3 physics n[1-2] 5 a "name"�' get "$DB/job/$job" \
  '.jobs[] | "\(.state.current) \(.exit_code.return_code.number) \(.account) \(.nodes) \(.time.limit.number) \(.name)"'
expect "$job.batch batch ERROR 1
$job.0 twice SUCCESS 2" get "$DB/job/$job" '.jobs[].steps[] | "\(.step.id) \(.step.name) \(.exit_code.status[0]) \(.tasks.count)"'
expect true get "$DB/job/$job" '.jobs[0].steps[0].tres.requested.max[] | select(.type == "mem") | .count > 100000'
expect ansys get "$DB/job/$job" '.jobs[0].tres.allocated[-1].name'
same "job/$job" sacct -j "$job"
same "jobs?step=$job.0" sacct -j "$job.0"
expect "[$job]" get "$DB/jobs?account=physics&state=failed&start_time=1&end_time=now" '[.jobs[].job_id]'
expect '[]' get "$DB/jobs?step=$job&skip_steps=true" '.jobs[0].steps'
expect '[1,2,3]' eval "sacct --json --array -j $held | jq -c '[.jobs[].array.task_id.number]'"
scancel "$held"
expect "1-3 CANCELLED INVALID $(id -un)" get "$DB/job/$held" \
  '.jobs[] | "\(.array.task) \(.state.current[0]) \(.exit_code.status[0]) \(.kill_request_user)"'

expect 400 status_of GET "$DB/jobs?state=bogus"
expect 400 status_of GET "$DB/jobs?show_batch_script=true"
expect 400 status_of POST $DB/qos -d '{"qos": [{"name": "new"}, {"name": "short", "colour": 1}]}'
expect 400 status_of DELETE $DB/associations
expect 400 status_of DELETE "$DB/association?user=$U1"
expect 400 status_of POST $DB/accounts -d '{"accounts": [{"name": "x", "coordinators": [{"name": "y"}]}]}'
expect 400 status_of GET "$DB/jobs?users="
expect 400 status_of GET "$DB/jobs?users=$(seq -s, 101)"
expect 400 status_of GET "$DB/jobs?step=1_0-199999:2"

# A slip does not widen a change.
expect '[]' post accounts_association '{"association_condition": {"accounts": ["optics"], "association": {"parent": "physics"}}}'
expect '[]' post accounts_association '{"association_condition": {"accounts": ["lenses"], "association": {"parent": "optics"}}}'
before=$(registry)
for slip in 'account=lenses&user=' 'parent_account=optics&user=,' account=optics; do
  expect 400 status_of DELETE "$DB/associations?$slip"
done
for slip in '"account": "physics", "user": false' '"account": "physics", "user": []' '"account": "physics,optics"'; do
  expect 400 status_of POST $DB/associations -d "{\"associations\": [{$slip, \"shares_raw\": 77}]}"
done
expect "$before" registry
expect 2 remove 'associations?account=optics&Include%20sub%20acct%20information' '.removed_associations | length'

expect 501 status_of GET $DB/instances
expect '' shown qos new

# A user has the rights and the view that they have on the command line.
if ((EUID == 0)); then
  own=$(as "$U1" sbatch --parsable -A physics --wrap true)
  token=$(token_of "$U1")
  TOKEN=$token expect "[$own]" get "$DB/jobs?start_time=1" '[.jobs[].job_id]'
  TOKEN=$token expect 403 status_of DELETE $DB/qos/short
  TOKEN=$token expect 403 status_of POST $DB/users -d "{\"users\": [{\"name\": \"$U1\", \"administrator_level\": [\"Operator\"]}]}"
  allot wait -q "$own"
fi

expect "[\"C = lab A = science U = $U1\"]" remove "association?user=$U1&account=science" .removed_associations
expect '[]' remove "user/$U2" .warnings
expect 1 remove "associations?user=$U1" '.removed_associations | length'
expect '["science"]' remove account/science .removed_accounts
expect '["short"]' remove qos/short .removed_qos
expect '[]' remove qos/short .removed_qos
expect root shown account format=account
