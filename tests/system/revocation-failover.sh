#!/usr/bin/env bash
# A revoked node keeps its link to a standby, and is shut out all the same when that comes to lead.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/postgres.bash
source "$SOURCE_DIR/tests/system/postgres.bash"

start_postgres
echo "StateStore=$database_uri" >"$WORK/etc/allot.conf"
start_cluster <<'END'
SlurmctldHost=one
SlurmctldHost=two
NodeName=n[1-2] CPUs=1
PartitionName=main Nodes=ALL Default=YES
END
eventually 2 sh -c 'scontrol ping | grep -c " is UP"'

allot cert revoke n1
crash controller-one
eventually '' grep -q 'agent n1: the certificate of n1 has been revoked' "$CLUSTER/log/controller-two.log"
waiting=$(submit -w n1 --wrap true)
expect n2 srun -Q -w n2 printenv SLURMD_NODENAME
expect PENDING field "$waiting" %T

allot cert readmit --force "$(find "$CLUSTER" -path '*/compute/n1/cert.pem')"
eventually COMPLETED recorded "$waiting" State
