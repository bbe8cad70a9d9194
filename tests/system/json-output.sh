#!/usr/bin/env bash
# --json: its filters, and the shapes that no route has. rest.sh compares the others with the REST API's.
# SQLite only: the store plays no part.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

start_cluster <<'CONF'
SelectType=select/cons_tres
NodeName=n[1-3] CPUs=2 RealMemory=1000
PartitionName=main Nodes=ALL Default=YES MaxTime=60
CONF

# json JQ_FILTER COMMAND...
json() { "${@:2}" --json | jq -cr "$1"; }

running=$(submit -w n1 --mem=100 --wrap 'srun -J inner sleep 300')
held=$(submit --hold -J $'odd\e"\xff' --wrap true)
eventually "[\"$running.batch\",\"$running.0\"]" json '[.steps[].id]' squeue --steps
expect inner json '.steps[].name' scontrol show step "$running.0"

expect "[$running,$held]" json '[.jobs[].job_id]' squeue --long --sort=-i
expect "[$held]" json '[.jobs[].job_id]' squeue --states=pending
expect '[]' json .jobs squeue --name=other
expect '[["RUNNING"],["PENDING"]]' json '[.jobs[].job_state]' squeue --only-job-state
expect true json '.jobs[0].name == "odd\u001b\"\ufffd"' squeue -j "$held"
expect '["n1",1,100]' json '.jobs[0].job_resources.nodes.allocation[] | [.name, .cpus.count, .memory.allocated]' \
  scontrol show job "$running"
expect '["ONE_ROW"]' json '.jobs[0].job_resources.nodes.select_type' scontrol show job "$running"
expect 1 eval 'SLURM_JSON=compact squeue --json | wc -l'
expect '["squeue","--me","--json"]' json .meta.command squeue --me

expect '[[["IDLE"],["n2","n3"],4,60],[["MIXED"],["n1"],1,60]]' \
  json '[.sinfo[] | [.node.state, .nodes.nodes, .cpus.idle, .partition.maximums.time.number]] | sort' sinfo
expect '[["n2"],["n3"]]' json '[.sinfo[].nodes.nodes]' sinfo --Node --states=idle
expect '[]' json .sinfo sinfo --list-reasons
expect '[]' json .reservations sinfo --reservation
expect '[2,1]' json '.statistics | [.jobs_submitted, .jobs_running]' sdiag
expect '[["UP",true]]' json '[.pings[] | [.pinged, .primary]]' scontrol ping
expect root json '.shares.shares[0].name' sshare

refused 'Invalid job id' squeue --json -j 999
refused 'Invalid node name' scontrol --json show node n9
refused 'the only data parser is v0.0.44' sinfo --json=v0.0.40
refused 'not supported' squeue --yaml
refused "not supported for 'show configuration'" scontrol --json show config
refused "not supported for 'hold'" scontrol --json hold "$held"
