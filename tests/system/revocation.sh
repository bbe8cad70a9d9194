#!/usr/bin/env bash
# A revoked node is cut off at once, stays so across a restart, and returns only with the readmitted certificate.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

start_cluster <<<'NodeName=n[1-2] CPUs=1
PartitionName=main Nodes=ALL Default=YES'
held=$(dirname "$(find "$CLUSTER" -path '*/compute/n1/cert.pem')")
pki=${held%/compute/n1}
refusals() { grep -c "refused this agent: the certificate of n1 has been revoked$1" "$CLUSTER/log/agent-n1.log"; }
is_refused_again() { (($(refusals "${2:-}") > $1)); }
listed() { allot cert revoked | awk 'NR > 1 { print $1, ($4 == "-" ? "out" : "back") }'; }

expect '' listed
refused 'n1 has not been revoked' allot cert readmit "$held"
refused 'use another admin agent' allot cert revoke "$(basename "$pki"/admin/*)"
if ((EUID == 0)); then refused denied as "$U1" allot cert revoke n1; fi

echo 'One name has only so many links.'
crowd() { # With that of the agent, these are one too many.
  local port
  port=$(tr '\0' '\n' <"/proc/$(pid_of agent-n1)/cmdline" | grep -A 1 -x -e --controller | sed -n 's/.*:\([0-9]*\)$/\1/p')
  python3 -c '
import socket, ssl, sys
context = ssl.create_default_context(cafile=sys.argv[1] + "/ca.pem")
context.check_hostname = False
context.load_cert_chain(sys.argv[1] + "/cert.pem", sys.argv[1] + "/key.pem")
links = [context.wrap_socket(socket.create_connection(("127.0.0.1", int(sys.argv[2])))) for _ in range(64)]
for link in links:
    link.recv(1)' "$held" "$port"
}
crowd
eventually 1 grep -c 'refusing agent n1: it has 64 links already' "$CLUSTER/log/controller.log"

running=$(submit -w n1 --wrap 'until [ -e go ]; do sleep 0.05; done; exit 3')
eventually RUNNING field "$running" %T
issued=$(stat -c %Y "$held/cert.pem")
eventually '' sh -c "[ \$(date +%s) -gt $issued ]"
allot cert revoke n1
expect 'n1 out' listed
grep -q 'lost agent n1: the certificate of n1 has been revoked' "$CLUSTER/log/controller.log"
eventually '' is_refused_again 0
waiting=$(submit -w n1 --wrap true)
expect n2 srun -Q -w n2 printenv SLURMD_NODENAME

echo 'The next controller knows it too.'
before=$(refusals '')
crash controller
eventually '' grep -q 'trying again: .*Connection refused' "$CLUSTER/log/agent-n1.log"
allot up --dir "$CLUSTER" >/dev/null &
reviving=$! # It waits for n1.
eventually '' is_refused_again "$before"
expect 'n1 out' listed

echo 'The old certificate stays out when a new one is let in.'
refused 'older than its revocation' allot cert readmit "$held"
mkdir -m 700 fresh
cp -p "$pki"/ca{,-key}.pem fresh
allot cert readmit "$(allot cert issue fresh compute n1)"
expect 'n1 back' listed
eventually '' is_refused_again 0 ': it is not the one that was readmitted'
expect PENDING field "$waiting" %T

cp -p fresh/compute/n1/* "$held"
kill "$reviving" 2>/dev/null || true
wait "$reviving" || true
crash agent-n1
revive
touch go
eventually 'FAILED|3:0' recorded "$running" State,ExitCode
eventually COMPLETED recorded "$waiting" State
