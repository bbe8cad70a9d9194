#!/usr/bin/env bash
# Tokens and sign-in links: who gets one, what it is good for, and how it ends.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/http.bash
source "$SOURCE_DIR/tests/system/http.bash"
need_root

start_http_cluster <<<'NodeName=n1 CPUs=1
PartitionName=main Nodes=ALL Default=YES'
session=/allot/v1/session
with() { TOKEN=$1 "${@:2}"; }
own_token() { as "$1" scontrol token "${@:2}" | cut -d= -f2; }
claims() { cut -d. -f2 <<<"$1" | jq -Rcr "gsub(\"-\";\"+\") | gsub(\"_\";\"/\") | @base64d | fromjson | $2"; }

expect '["root",true]' get $session '[.user, .is_administrator]'
expect '["root",1800]' claims "$TOKEN" '[.sun, .exp - .iat]'
expect 200 with '' status_of GET $session -H "Authorization: bearer $TOKEN"
first=$(own_token "$U1")
for forged in '' nonsense "${TOKEN}x" "${TOKEN%.*}." "${TOKEN%.*}.${first##*.}" "${first##*.}"; do
  expect 401 with "$forged" status_of GET $session
done

# A rank is that of the moment, and only root's token speaks for others.
expect "[\"$U1\",false]" with "$first" get $session '[.user, .is_operator]'
sacctmgr -iQ add user "$U1" account=root AdminLevel=Administrator >/dev/null
expect true with "$first" get $session .is_administrator
refused 'only root and SlurmUser' as "$U1" scontrol token username=root
expect 401 with "$first" status_of GET $session -H 'X-SLURM-USER-NAME: root'
expect 200 with "$first" status_of GET $session -H "X-SLURM-USER-NAME: $U1"
call GET $session -H "X-SLURM-USER-NAME: $U2" | expect "[\"$U2\",false]" jq -c '[.user, .is_operator]'
expect "$U2" with "$(token_of "$U2")" get $session .user
refused 'there is no user' scontrol token username=no-such-user
refused 'a number of seconds' scontrol token lifespan=soon

stray=$(setpriv --reuid="$U2" --regid=54321 --clear-groups scontrol token | cut -d= -f2)
expect 401 with "$stray" status_of GET $session
eventually 401 with "$(own_token "$U2" lifespan=1)" status_of GET $session

# They outlast the controller, and nothing that it stores or logs would serve as one.
crash controller
revive
find_server
expect 200 with "$first" status_of GET $session
expect '' eval "grep -rlF -e '${first##*.}' '$CLUSTER' || true"

second=$(own_token "$U2")
refused 'you have no token' as "$U2" allot token --revoke "$(claims "$first" .jti)"
refused 'denied' as "$U2" allot token --revoke-user "$U1"
listed() { as "$1" allot token | awk 'NR > 1 { print $2 }' | sort -u | xargs; }
expect "$U2" listed "$U2"
expect "$U2 $U1 root" listed root
expect 'Revoked 1 token.' as "$U2" allot token --revoke "$(claims "$second" .jti)"
expect 401 with "$second" status_of GET $session
expect 'Revoked 1 token.' allot token --revoke-user "$U1"
expect 401 with "$first" status_of GET $session

# A link is good for one session and for nothing else, and no other site can use it.
link=$(as "$U2" allot web)
code=${link#"$URL/#signin="}
expect 401 with "$code" status_of GET $session
expect 401 status_of POST $session
expect 403 with "$code" status_of POST $session -H 'Origin: http://elsewhere.example'
expect 403 with "$code" status_of POST $session -H 'Sec-Fetch-Site: same-site'
browser=$(with "$code" call POST $session -H "Origin: $URL" | jq -r .token)
expect 401 with "$code" status_of POST $session
expect "$U2" with "$browser" get $session .user
expect 200 with "$browser" status_of DELETE $session
expect 401 with "$browser" status_of GET $session
