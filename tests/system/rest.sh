#!/usr/bin/env bash
# Slurm's REST API, as ordinary users and as an administrator.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/http.bash
source "$SOURCE_DIR/tests/system/http.bash"

need_root
start_http_cluster <<'CONF'
ClusterName=lab
SelectType=select/cons_tres
Licenses=ansys:4
NodeName=n[1-2] CPUs=4 RealMemory=4000
PartitionName=main Nodes=ALL Default=YES
PartitionName=secret Nodes=n2 Hidden=YES
CONF
api=/slurm/v0.0.44
root=$TOKEN one=$(token_of "$U1") two=$(token_of "$U2")

# send METHOD PATH BODY JQ_FILTER
send() { call "$1" "$api$2" --fail-with-body --data-binary "$3" | jq -cr "$4"; }

# fails STATUS TEXT METHOD PATH [BODY]
fails() {
  expect "$1" call "$3" "$api$4" ${5:+--data-binary "$5"} -o "$WORK/error" -w '%{http_code}'
  jq -r '.errors[0] | "\(.error_number) \(.description)"' "$WORK/error" | grep -qF -- "$2" || fail "$(<"$WORK/error")"
}

# job_body SCRIPT [FIELDS]
job_body() {
  jq -n --arg script "#!/bin/bash
$1" --arg here "$PWD" "{job: ({script: \$script, current_working_directory: \$here, environment: [\"PATH=$PATH\"]} + {${2:-}})}"
}
post_job() { send POST /job/submit "$(job_body "$@")" .job_id; }
job() { get "$api/job/$1" ".jobs[0] | $2"; }

TOKEN='' fails 401 token GET /ping
TOKEN=$one
expect "[true,\"lab\",\"$U1\"]" get $api/ping '[.pings[0].responding, .meta.slurm.cluster, .meta.client.user]'

# A job runs as its token's user, with what the request gives it and nothing of the controller's.
# shellcheck disable=SC2016 # The job expands them.
id=$(post_job 'echo "$(id -un) $1 $COLOUR $SLURM_NTASKS $(ulimit -n) ${ALLOT_SOCKET:+socket}${LC_ALL:-}"' '
  name: "first", argv: ["x", "argument"], environment: {COLOUR: "red", PATH: "/usr/bin"}, tasks: 2, time_limit: 7,
  memory_per_node: {set: true, number: 100}, licenses: "ansys:1", rlimits: {nofile: 321}, standard_output: "%x.out"')
eventually '["COMPLETED"]' job "$id" .job_state
expect "$U1 argument red 2 321 socket" cat first.out
expect "[7,100,[\"SUCCESS\"],\"$PWD/first.out\"]" job "$id" \
  '[.time_limit.number, .memory_per_node.number, .exit_code.status, .stdout_expanded]'
fails 409 2084 POST "/job/$id" '{"name": "late"}'
expect 1 send DELETE "/job/$id" '' '.warnings | length'
id=$(post_job 'exit 3')
eventually '[["FAILED"],3]' job "$id" '[.job_state, .exit_code.return_code.number]'

# An update clears a time with 0. One task may have several CPUs.
id=$(post_job true 'begin_time: "now+1hour", deadline: "now+2hours", time_limit: 1, tasks: 1, minimum_cpus: 2')
expect '[]' send POST "/job/$id" "{\"job_id\": $id, \"begin_time\": 0, \"deadline\": 0, \"tres_per_job\": \"\"}" .warnings
eventually '[["COMPLETED"],2,false]' job "$id" '[.job_state, .cpus.number, .deadline.set]'

# The script may be beside the components of a heterogeneous job.
body=$(job_body '#SBATCH -t 1' | jq '{script: .job.script, jobs: [(.job | del(.script)), {tasks: 2}]}')
read -r id warning < <(send POST /job/submit "$body" '"\(.job_id) \(.warnings[0].description)"')
[[ $warning == '#SBATCH lines have no effect'* ]]
eventually '[[0,1,["COMPLETED"]],[1,2,["COMPLETED"]]]' get "$api/job/$id" \
  '[.jobs[] | [.het_job_offset.number, .tasks.number, .job_state]]'

# Only its owner may change or cancel a job.
id=$(post_job true 'hold: true, array: "1-3"')
TOKEN=$two fails 403 2002 DELETE "/job/$id"
TOKEN=$two fails 403 '' POST "/job/$id" '{"comment": "mine"}'
TOKEN=$two expect '[2002]' send DELETE /jobs "{\"jobs\": [\"$id\"]}" '[.status[].error.code]'
TOKEN=$two fails 403 user_id POST /job/submit "$(job_body true "user_id: \"$U1\"")"
expect '[]' send POST "/job/$id" '{"comment": "later", "time_limit": {"set": true, "number": 3}}' .results
expect '["later",3,true,"1-3"]' job "$id" '[.comment, .time_limit.number, .hold, .array_task_string]'
expect '[]' send DELETE "/job/${id}_2" '' .status
send POST "/job/$id" '{"hold": false}' . >/dev/null
eventually '[[1,["COMPLETED"]],[2,["CANCELLED"]],[3,["COMPLETED"]]]' get "$api/jobs/state?job_id=$id" \
  '[.jobs[] | [.array_task_id.number, .job_state]] | sort'

id=$(post_job 'trap "echo signalled" USR1; echo ready; sleep 300 & wait; wait' 'name: "long", standard_output: "long.out"')
eventually ready cat long.out
send DELETE "/job/$id?signal=USR1&flags=BATCH_JOB" '' . >/dev/null
eventually $'ready\nsignalled' cat long.out
fails 400 'No job identification' DELETE /jobs '{}'
fails 400 'may not be empty' DELETE /jobs "{\"user_name\": \"$U1\", \"partition\": \"\"}"

# --json prints the same, but for what the clock decides.
same() {
  local steady='del(.meta, .last_update, .last_backfill) | del(.. | .last_sched_evaluation?, .last_busy?, .free_mem?, .cpu_load?)'
  expect "$(get "$api/$1" "$steady")" jq -c "$steady" <(as "$U1" "${@:2}")
}
same jobs squeue --json --states=all
same "job/$id" scontrol --json=v0.0.44 show job "$id"
same nodes scontrol show nodes --json
same partitions scontrol --json show partitions
same licenses scontrol --json show licenses
same shares sshare --all --json
expect '[]' send DELETE /jobs "{\"user_name\": \"$U1\", \"job_name\": \"long\"}" .status
eventually '["CANCELLED"]' job "$id" .job_state

# What is wrong is named.
fails 400 'not JSON' POST /job/submit '{"job": {'
fails 400 'nested more than' POST /job/submit "$(printf '[%.0s' {1..5000})"
fails 400 'has no field "colour"' POST /job/submit "$(job_body true 'colour: "red"')"
fails 400 'the field "burst_buffer"' POST /job/submit "$(job_body true 'burst_buffer: "x"')"
fails 400 '2000 Invalid partition' POST /job/submit "$(job_body true 'partition: "none"')"
fails 400 'Invalid node name' POST /job/submit "$(job_body true "required_nodes: [\"$CONFIG\"]")"
fails 400 'script: Requested operation not supported' POST "/job/$id" '{"script": "#!/bin/sh"}'
fails 404 2017 GET /job/999
fails 404 2018 GET /node/n9
fails 404 2000 GET /partition/secret
fails 501 salloc POST /job/allocate '{}'
expect '["main"]' get $api/partitions '[.partitions[].name]'
expect '["main","secret"]' get "$api/partitions?flags=ALL" '[.partitions[].name]'

# Nodes, reservations and the configuration are the administrators'.
drain='{"state": ["DRAIN"], "reason": "fan"}'
booking="{\"name\": \"class\", \"start_time\": \"now\", \"duration\": 60, \"node_list\": [\"n1\"], \"users\": [\"$U1\"],
  \"flags\": [\"MAGNETIC\", \"STATIC\"], \"purge_completed\": {\"time\": 600}}"
fails 403 '' POST /node/n2 "$drain"
fails 403 '' POST /reservation "$booking"
fails 403 '' GET /reconfigure
TOKEN=$root
send POST /node/n2 "$drain" . >/dev/null
expect '[["IDLE","DRAIN"],"fan","root"]' get $api/node/n2 '.nodes[0] | [.state, .reason, .reason_set_by_user]'
send POST /nodes '{"name": ["n[1-2]"], "comment": "rack 4"}' . >/dev/null
expect 'rack 4' sinfo -h -O comment:6
expect class send POST /reservation "$booking" '.reservations[0].name'
send POST /reservations '{"reservations": [{"name": "class", "duration": 30, "flags": ["DURATION_PLUS", "NO_MAGNETIC"]}]}' . >/dev/null
expect '[5400,["SPEC_NODES","STATIC","PURGE_COMP"],600]' get $api/reservation/class \
  '.reservations[0] | [.end_time.number - .start_time.number, .flags, .purge_completed.time.number]'
TOKEN=$one same reservations scontrol --json show reservations
send DELETE /reservation/class '' . >/dev/null
fails 404 2053 DELETE /reservation/class
expect true get $api/diag '.statistics.jobs_submitted > 0'

echo PrivateData=jobs,nodes,partitions >>"$CONFIG"
expect '[]' get $api/reconfigure .errors
TOKEN=$two
expect '[]' get $api/jobs .jobs
expect '[]' get $api/jobs/state .jobs
fails 404 2017 GET "/job/$id"
fails 403 2002 DELETE "/job/$id"
fails 403 '' GET /nodes
fails 403 '' GET /partitions
TOKEN=$one expect long job "$id" .name
