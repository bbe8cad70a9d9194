#!/usr/bin/env bash
# Words that a shell or SQL would act on pass through a root's hook, history and the reports as they were typed.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

cat >"$WORK/prolog" <<SCRIPT
#!/bin/sh
printenv SLURM_JOB_NAME >"$PWD/name"
SCRIPT
chmod +x "$WORK/prolog"
start_cluster <<CONF
Prolog=$WORK/prolog
NodeName=n1 CPUs=1
PartitionName=main Nodes=ALL Default=YES
CONF

words="x'); DROP TABLE attempts; --\$(touch $PWD/injected)\`touch $PWD/injected\`\""
plain=$(submit --wait -J plain --wrap true)
job=$(submit --wait -J "$words" --comment="$words" --wrap true)
expect "$words" cat name
expect "$words" recorded "$job" JobName
expect "$job" sacct -nPX -o JobID --name="$words"
for option in --name --accounts --partition --wckeys; do expect '' sacct -nPX -o JobID "$option=' OR ''='"; done
expect '' sacctmgr -nP show transactions "actor=x' OR 'x'='x"
expect COMPLETED recorded "$plain" State
[[ ! -e injected ]] || fail "a shell has read the user's words"
