#!/usr/bin/env bash
# seff, allot report and their routes, on real jobs and under PrivateData.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/http.bash
source "$SOURCE_DIR/tests/system/http.bash"
need_root

start_http_cluster <<'END'
ClusterName=lab
PrivateData=jobs,usage
NodeName=n1 CPUs=8 RealMemory=4000
NodeName=n2 CPUs=2 RealMemory=1000
PartitionName=main Nodes=ALL Default=YES
END

fact() { seff --json "$1" | jq -c "$2"; }
report() { allot report --json "${@:2}" | jq -c "$1"; }
line_of() { "${@:2}" | grep -F -- "$1"; }
wait_to_go='until [ -e go ]; do sleep 0.05; done'

scontrol update NodeName=n2 State=DRAIN Reason=fan
idler=$(as "$U1" sbatch --parsable -J '=1+1' -c4 --mem=2G -t 60 --wrap "srun sh -c '$wait_to_go'")
failure=$(as "$U2" sbatch --parsable -J broken -c2 --mem=100 --wrap "$wait_to_go; exit 3")
array=$(as "$U1" sbatch --parsable --array=1-2 -c3 --mem=100 --wrap true)
held=$(submit -H --wrap true)

eventually true report '.parts | .unknown >= 8 and .down > 0 and .used == 0'
expect 'CPU Utilized: unknown' line_of 'CPU Utilized' seff "$idler"
expect 'Efficiency not available for jobs in the PENDING state.' line_of Efficiency seff "$held"
expect '"PENDING"' fact "${array}_2" .state
eventually true fact "$failure" '.time.elapsed_seconds > 1'
touch go
for job in "$idler" "${array}_1" "${array}_2"; do eventually COMPLETED recorded "$job" State; done
eventually FAILED recorded "$failure" State

expect true report '.parts.stranded > 0'
expect 'State: FAILED (exit code 3)' line_of State as "$U2" seff "$failure"
expect "Array Job ID: ${array}_1" line_of Array as "$U1" seff "${array}_1"
expect "$array" fact "$array" .job_id
expect '[true,true,1,true]' fact "$idler" \
  '[.cpu.efficiency < 0.3, .memory.peak_bytes > 0, .fit.cpus, any(.fit.notes[]; contains("too short"))]'
read -ra fitted < <(seff --json "$idler" | jq -r .fit.options)
sbatch --test-only "${fitted[@]}" --wrap true 2>/dev/null
refused 'Invalid job id specified' as "$U2" seff "$idler"
refused 'names several jobs' seff "${array}_[1-2]"
refused 'name one job' seff

for resource in cpu gpu memory; do expect true report '(.parts | add) == .whole' -r $resource; done
expect '[true,4,4]' report '[(10 * (.until - .from) - .whole | . >= 0 and . <= 10), .jobs, .waits.jobs]'
expect "[\"$U1\",\"$U2\"]" report '[.rows[].user]' --by=user
expect "[[\"$idler\",\"idle\"],[\"$failure\",\"failed\"]]" report \
  "[.wasteful_jobs[] | select(.id | contains(\"_\") | not) | [.id, .part]]"
[[ $(allot report --csv=jobs) == *"\"$idler\",\"'=1+1\","* ]] || fail 'a name may act as a formula'
[[ $(allot report) == *'Held but idle'*'Stranded'*"$U2"*broken* ]] || fail "the text is $(allot report)"
expect "[[\"$U2\"],[\"broken\"],3]" jq -c '[[.rows[].user], [.wasteful_jobs[].name], .others.jobs]' \
  <(as "$U2" allot report --json)
refused 'is not a time' allot report --from soon
refused 'must begin before' allot report --from now+1hour
refused 'cpu, gpu or memory' allot report -r disk

period=$(report '"from=\(.from)&until=\(.until - 1)"' | jq -r .)
until=$(date -d "@${period##*=}" +%FT%T)
expect "$(allot report --json --until "$until" --by user)" call GET "/allot/v1/report?$period&by=user"
expect "$(allot report --csv --until "$until" -r memory)" call GET "/allot/v1/report?$period&format=csv&resource=memory"
expect "$(seff --json "${array}_1")" call GET "/allot/v1/jobs/${array}_1/efficiency"
for query in from=yesterday until=-1 resource=disk by= format=xml table=jobs 'format=csv&table=nodes'; do
  expect 400 status_of GET "/allot/v1/report?$query"
done
TOKEN=$(token_of "$U2")
expect "[\"$U2\"]" get "/allot/v1/report?$period&by=user" '[.rows[].user]'
expect 404 status_of GET "/allot/v1/jobs/$idler/efficiency"
expect 3 get "/allot/v1/jobs/$failure/efficiency" .exit_code
TOKEN='' expect 401 status_of GET /allot/v1/report
