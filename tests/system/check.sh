#!/usr/bin/env bash
# `allot check` and a running cluster agree about a site's files.
site=$(realpath "$(dirname "$0")/../unit/config")
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

summary() { allot check "$1" | sed -n '/^Cluster /,$p'; }
expect "$(summary "$site/tidy/slurm.conf")" summary "$site/untidy/slurm.conf"
expect '' allot check --quiet "$site/tidy/slurm.conf"

printf '%s\n' KilWait=3 'NodeName=n1 CPUs=many' 'PartitionName=p Nodes=n1' >bad.conf
refused 'bad.conf:1: unknown key KilWait; did you mean KillWait?' allot check bad.conf
refused 'bad.conf:2: CPUs=many' allot check bad.conf
refused 'bad.conf:2: CPUs=many' allot up --config bad.conf --dir never
refused 'gone.conf: No such file or directory' allot check gone.conf

start_cluster <<<"ClusterName=Old
ControlMachine=head
Prolog=/no/such/prolog
AccountingStoragePass=hunter2
killwait = 7
partitionname=main nodes=ALL default=yes
Nodename=n1 Procs=2"
settings() { scontrol show config | grep -E '^(ClusterName|KillWait|Prolog\[0]) |hunter2' | tr -s ' '; }
expect $'ClusterName = old\nKillWait = 7 sec\nProlog[0] = /no/such/prolog (not run here)' settings
job=$(submit -c 2 --wrap true)
eventually COMPLETED recorded "$job" State
