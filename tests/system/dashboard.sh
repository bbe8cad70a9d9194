#!/usr/bin/env bash
# Chromium uses the dashboard of a real cluster. The steps are in web/tests.
# SQLite only: the dashboard asks what the commands ask, and those are tested on both stores.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/http.bash
source "$SOURCE_DIR/tests/system/http.bash"
need_root
export NODE_PATH=$SOURCE_DIR/web/node_modules
CHROMIUM=$(command -v chromium) || skip 'chromium is not on PATH'
[[ -d $NODE_PATH/playwright-core ]] || skip 'web/node_modules lacks playwright-core; scripts/build --tests installs it'
export CHROMIUM WORK

start_http_cluster <<'END'
ClusterName=lab
DefMemPerCPU=10
MinJobAge=2
Licenses=cad:4
PriorityType=priority/multifactor
NodeName=n[1-2] CPUs=2 RealMemory=1000
PartitionName=main Nodes=n1 Default=YES
PartitionName=spare Nodes=n2
END
sacctmgr -iQ add account physics fairshare=7
sacctmgr -iQ add user "$U1,$U2" account=physics

"$NODE_PATH/.bin/esbuild" "$SOURCE_DIR"/web/tests/*.test.ts --bundle --platform=node --packages=external \
  --log-level=warning --outdir="$WORK/tests"
for test in "$WORK"/tests/*.js; do node "$test"; done

echo 'Its files need no token, and are sent again only if they have changed.'
tag=$(TOKEN='' call GET /dashboard.js --fail -o /dev/null -w '%header{etag}')
expect 304 status_of GET /dashboard.js -H "If-None-Match: $tag"
expect 200 status_of GET /dashboard.css -H "If-None-Match: $tag"

echo 'Its routes need one, and refuse what they cannot read.'
for route in jobs jobs/1 node-map nodes plan; do TOKEN='' expect 401 status_of GET "/allot/v1/$route"; done
for route in 'jobs?state=asleep' 'jobs?user=no-such' 'jobs?cursor=-1' 'jobs?node=n%5B' jobs/x 'nodes?condition=x' \
  'nodes?node=n%5B' 'jobs?node=n%5B1-1001%5D' 'nodes?node=n%5B1-1001%5D' jobs/1_1-9 \
  'plan?hours=99999999999' 'plan?cursor=n9' 'plan?partition=x'; do
  [[ $(status_of GET "/allot/v1/$route") == 40[04] ]] || fail "$route was not refused"
done

echo 'A node filter is exact, and a cursor is a position among all nodes.'
expect 0 get '/allot/v1/nodes?node=n' .matches
expect '[0,"n2"]' get '/allot/v1/nodes?partition=spare&cursor=1' '[.skipped, .nodes[].name]'

echo 'PrivateData holds in them.'
echo 'PrivateData=jobs' >>"$CONFIG"
scontrol reconfigure
TOKEN=$(token_of "$U2")
expect "[\"$U2\"]" get /allot/v1/jobs '[.jobs[].user] | unique'
expect "[null,\"$U2\"]" get /allot/v1/plan '[.stays[] | select(.kind != "reservation") | .user] | unique'
expect 404 status_of GET "/allot/v1/jobs/$(submit --hold --wrap true)"

echo 'The demo stays up with a link, and Ctrl-C stops it.'
set -m # Or it would ignore SIGINT.
TMPDIR=$WORK "$SOURCE_DIR/scripts/demo" --stay "$ALLOT_BUILD/bin" >demo.out 2>"$WORK/demo.log" &
demo=$!
set +m
stop_demo() { [[ $(life "$demo") == dead ]] || { kill -INT -- "-$demo" && wait "$demo"; }; }
at_exit stop_demo
eventually 1 grep -c '/#signin=' demo.out
controller=$(cat "$WORK"/allot-demo.*/cluster/run/controller.pid)
stop_demo
expect dead life "$controller"
expect '' find "$WORK" -maxdepth 1 -name 'allot-demo.*'
