#!/usr/bin/env bash
# MailProg gets Slurm's subject lines, a user's text as data, and none of the controller's environment.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

cat >"$WORK/mailer" <<SCRIPT
#!/bin/sh
echo "\$1|\$2|\$3|\$SLURM_JOB_ID|\${SECRET-unset}" | sed 's/time [0-9:]*/time T/' >>"$PWD/sent"
SCRIPT
chmod +x "$WORK/mailer"
SECRET=swordfish start_cluster <<CONF
MailProg=$WORK/mailer
MailDomain=example.org
NodeName=n1 CPUs=1
PartitionName=main Nodes=ALL Default=YES
CONF

name="\$(touch injected)"
job=$(submit -J "$name" --mail-type=BEGIN --mail-type=END,FAIL --mail-user=me --wrap 'exit 3')
eventually "-s|Slurm Job_id=$job Name=$name Began, Queued time T|me@example.org|$job|unset
-s|Slurm Job_id=$job Name=$name Failed, Run time T, FAILED, ExitCode 3|me@example.org|$job|unset" cat sent
refused 'is not an address' sbatch --mail-type=END --mail-user='|command' --wrap true
