#!/usr/bin/env bash
# Malformed, oversized and slow requests, and TLS.
# SQLite only: the store plays no part.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/http.bash
source "$SOURCE_DIR/tests/system/http.bash"

settings=$WORK/etc/allot.conf
start_http_cluster <<<'NodeName=n1 CPUs=1
PartitionName=main Nodes=ALL Default=YES'
session=/allot/v1/session

# stall BYTES: sends them and no more, and leaves the connection's descriptor in `stalled`.
stalled=()
stall() {
  local socket
  exec {socket}<>"/dev/tcp/127.0.0.1/${URL##*:}"
  printf '%b' "$1" >&"$socket"
  stalled+=("$socket")
}
stall ''
stall "DELETE $session HTTP/1.1\r\nX-SLURM-USER-TOKEN: $TOKEN\r\nContent-Length: 9\r\n\r\n{"
for _ in {1..600}; do stall 'GET / HTTP/1.1\r\nHost: '; done

expect 200 status_of GET $session
expect 404 status_of GET /no/such/path
expect 405 status_of PUT $session
expect 400 status_of GET "$session?colour=red"
call GET "$session?colour=red" | jq -r '.errors[0].description' | grep -q "no parameter 'colour'"
expect 400 status_of GET /%zz
expect 431 status_of GET $session -H "Padding: $(printf '%20000s' x | tr ' ' x)"
head -c 9M /dev/zero >large
expect 413 status_of DELETE $session --data-binary @large
expect 413 status_of DELETE $session --data-binary @large -H 'Expect:' -H 'Transfer-Encoding: chunked'
TOKEN='' expect 401 status_of DELETE $session --data-binary @large -H 'Expect:'
call GET /no/such/path -D - | grep -qi "^content-security-policy: default-src 'none'"

# Each read ends only when the server closes.
for socket in "${stalled[@]}"; do
  timeout 60 cat <&"$socket" >/dev/null
  exec {socket}<&-
done
expect 200 status_of GET $session

echo 'HttpListen=0.0.0.0:6820' >"$settings"
refused 'needs TLS' allot check "$CONFIG"
echo 'HttpListen=6820' >"$settings"
refused 'expected HOST:PORT' allot check "$CONFIG"

# make_certificate NAME
make_certificate() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj "/CN=$1" -days 1 \
    -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem 2>/dev/null
  cp cert.pem "$1.pem"
}
make_certificate first
printf '%s\n' 'HttpListen=127.0.0.1:0' "HttpCertificate=$PWD/cert.pem" "HttpKey=$PWD/key.pem" >"$settings"
scontrol reconfigure 2>&1 | grep -q 'takes effect at the next start'
crash controller
chmod 644 key.pem
refused key.pem allot up --dir "$CLUSTER"
chmod 600 key.pem
revive
find_server
[[ $URL == https://* ]]
expect 200 status_of GET $session --cacert first.pem
URL=${URL/https/http} refused curl status_of GET $session

make_certificate second
scontrol reconfigure
expect 200 status_of GET $session --cacert second.pem
echo broken >cert.pem
scontrol reconfigure 2>&1 | grep -q 'keeps the certificate'
expect 200 status_of GET $session --cacert second.pem
