#!/usr/bin/env bash
# /metrics and the overview tell the truth, promtool accepts them, and Grafana's dashboard asks only for what there is.
# SQLite only: the store plays no part.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/http.bash
source "$SOURCE_DIR/tests/system/http.bash"

PATH=$PATH:$ALLOT_BUILD/promtool/usr/bin
command -v promtool >/dev/null || skip 'it needs promtool'

start_http_cluster <<<'Licenses=solver:3
GresTypes=scratch
SelectTypeParameters=CR_CPU_Memory
NodeName=n[1-3] CPUs=4 RealMemory=1000 Gres=scratch:10
PartitionName=main Nodes=n[1-2] Default=YES
PartitionName=other Nodes=n[2-3]'
scrape() { TOKEN='' call GET /metrics --fail; }
sample() { scrape | awk -v name="allot_$1" '$1 == name { print $2 }'; }

scontrol update NodeName=n3 State=DRAIN Reason='say "fan"'
submit -w n1 -c3 --mem=100 --gres=scratch:4 -L solver:2 -J 'own"name' --wrap 'sleep 600' >/dev/null
submit -H --array=1-7 -p other,main --wrap true >/dev/null
submit -p other -w n3 --wrap true >/dev/null
eventually 1 sample 'jobs{partition="main",state="running"}'
eventually 8 sample 'jobs{partition="other",state="pending"}'
expect 7 sample 'pending_jobs{reason="JobHeldUser"}'
eventually 9 sample jobs_submitted_total
for state in mixed idle drained; do expect 1 sample "nodes{state=\"$state\"}"; done
expect 0 sample 'partition_nodes{partition="main",state="drained"}'
for pair in cpu=12,3 mem=3145728000,104857600 gres/scratch=30,4 license/solver=3,2; do
  amounts=${pair#*=}
  expect "${amounts%,*}" sample "resource_capacity{resource=\"${pair%=*}\"}"
  expect "${amounts#*,}" sample "resource_allocated{resource=\"${pair%=*}\"}"
done

scrape >scraped
promtool check metrics <scraped
expect '' eval 'grep -E "own|fan|n3" scraped | grep -v "^#" | grep -vE "down|unknown" || true'

board=$SOURCE_DIR/packaging/grafana/allot.json
jq '{groups: [{name: "panels", rules: [.panels[].targets[]?.expr | {record: "panel", expr: sub("\\$__rate_interval"; "1m"; "g")}]}]}' \
  "$board" >rules.yml
promtool check rules --lint=none rules.yml >/dev/null
while read -r name; do
  grep -q "^${name}[{ ]" scraped || fail "there is no $name"
done < <(grep -o 'allot_[a-z_]*' "$board" | sort -u)

expect '[1,8,"JobHeldUser",0.25]' get /allot/v1/overview \
  '[.jobs.running, .jobs.pending, .reasons[0].reason, .series.resources.cpu[-1]]'

# No token is needed only where sinfo would tell as much.
TOKEN='' expect 401 status_of GET /metrics -H 'Host: rebound.example'
echo 'PrivateData=jobs,nodes' >>"$CONFIG"
scontrol reconfigure
TOKEN='' expect 401 status_of GET /metrics
expect 200 status_of GET /metrics
((EUID == 0)) || exit 0
TOKEN=$(token_of "$U1")
expect 403 status_of GET /metrics
as "$U1" sbatch -Q -H --wrap true
expect '[0,1,null,null,null]' get /allot/v1/overview '[.jobs.running, .jobs.pending, .nodes, .resources, .series.pending]'
