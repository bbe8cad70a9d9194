#!/usr/bin/env bash
# /allot/v1/events resumes from Last-Event-ID after the controller is killed. On PostgreSQL a standby takes over.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/http.bash
source "$SOURCE_DIR/tests/system/http.bash"

start_http_cluster <<END
${ALLOT_TEST_DATABASE:+SlurmctldHost=one}
${ALLOT_TEST_DATABASE:+SlurmctldHost=two}
PrivateData=jobs
SelectTypeParameters=CR_CPU
NodeName=n1 CPUs=4
PartitionName=main Nodes=ALL Default=YES
END

# listen FILE QUERY [CURL_OPTION...]: in the background, as $listener, once the stream has begun.
listen() {
  curl -sN --noproxy '*' -H "Authorization: Bearer $TOKEN" "${@:3}" "$URL/allot/v1/events$2" >"$1" &
  listener=$!
  at_exit eval "kill $listener 2>/dev/null || true"
  eventually id: grep -om1 '^id:' "$1"
}
events_in() { cat "$@" | sed -n 's/^data: //p'; }

allot watch --json --cursor=oldest -k job >watched 2>"$WORK/watch.log" &
at_exit kill $!
listen before '?kind=job'
array=$(submit --array=1-40 -o /dev/null --wrap true)
eventually COMPLETED grep -om1 COMPLETED before
crash controller
wait "$listener" || true
[[ -n ${ALLOT_TEST_DATABASE:-} ]] || revive
allot wait -q "$array"

find_server
listen after '?kind=job&cursor=oldest' -H "Last-Event-ID: $(sed -n 's/^id: //p' before | tail -n 1)"
eventually 40 eval 'events_in before after | grep -c COMPLETED'
expect "$(allot watch --json --cursor=oldest --no-follow "$array")" events_in before after
eventually "$(events_in before after)" cat watched

expect 410 status_of GET '/allot/v1/events?cursor=99999-0-1'
expect 400 status_of GET '/allot/v1/events?cursor=nonsense'
expect 400 status_of GET '/allot/v1/events?kind=steps'
TOKEN='' expect 401 status_of GET /allot/v1/events

# A user hears of their own jobs alone, and only while the token is good.
((EUID == 0)) || exit 0
TOKEN=$(token_of "$U1")
listen own '?kind=job&cursor=oldest'
submit -H --wrap true >/dev/null
job=$(as "$U1" sbatch --parsable -H --wrap true)
eventually "$job" eval 'events_in own | jq -r .job'
allot token --revoke-user "$U1" >/dev/null
submit -H --wrap true >/dev/null
as "$U1" scancel "$job"
wait "$listener"
expect 'event: error' grep '^event:' own
