#!/bin/bash
# Runs in a booted machine that has the Debian packages installed, with copies in /packages. The units serve a job
# while the packages are upgraded, removed, purged and installed again.
set -eux
export PATH=/usr/sbin:/usr/bin

await() { until "$@"; do sleep 1; done; } # The machine's time is limited.
main_pid() { systemctl show --value -p MainPID "$1"; }
undisturbed() { [[ $(<"/proc/$script/cgroup") == */allot-jobs.service/* && $(main_pid allot-jobs) == "$holder" ]]; }

cd "$(mktemp -d)"
allot cert authority pki
allot cert issue pki controller localhost
allot cert issue pki admin n1
mkdir -p /etc/allot
mv pki/controller/localhost /etc/allot/controller-tls
mv pki/admin/n1 /etc/allot/tls
echo 'OPTIONS=--controller 127.0.0.1' >/etc/allot/agent.env
printf '%s\n' ClusterName=lab SlurmctldHost=localhost StateSaveLocation=/var/lib/site ProctrackType=proctrack/cgroup \
  'NodeName=n1 NodeAddr=127.0.0.1 CPUs=1' 'PartitionName=main Nodes=ALL Default=YES' >/etc/allot/slurm.conf
configured=$(find /etc/allot -type f | sort)
systemctl enable --now allot-controller allot-agent
await sinfo

cd /home/ann
# shellcheck disable=SC2016 # The job expands it.
runuser -u ann -- sbatch --wrap 'echo $$ >>pid; until [ -e go ]; do sleep 1; done; exit 7'
await test -s pid
script=$(<pid)
holder=$(main_pid allot-jobs)
agent=$(main_pid allot-agent)
controller=$(main_pid allot-controller)
undisturbed

dpkg --install /packages/*.deb # Over the same version, the scripts run as for an upgrade.
systemctl is-active allot-agent
systemctl is-active allot-controller
[[ $(main_pid allot-agent) != "$agent" && $(main_pid allot-controller) != "$controller" ]]
undisturbed
await squeue
[[ $(squeue -h -o %T) == RUNNING ]]

dpkg --purge allot allot-agent allot-controller allot-slurm-commands
[[ $(main_pid allot-agent) == 0 && $(main_pid allot-controller) == 0 && ! -e /usr/lib/allot ]]
[[ $(find /etc/allot -type f | sort) == "$configured" ]]
undisturbed
touch go
await test ! -e "/proc/$script"

dpkg --install /packages/*.deb
systemctl start allot-controller allot-agent
has_ended() { [[ $(sacct -nPXD -j 1 -o User,State,ExitCode) == 'ann|FAILED|7:0' ]]; }
await has_ended
[[ $(<pid) == "$script" ]]
echo 'guest: passed' >/dev/console # The journal might not pass it on before the machine stops.
