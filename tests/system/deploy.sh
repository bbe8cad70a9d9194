#!/usr/bin/env bash
# Runs the commands of docs/deploy.md, as they are written, on three machines made of namespaces.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root
PATH=$PATH:/usr/sbin:/sbin
isolate=(unshare --net --uts --mount-proc --pid --kill-child)
"${isolate[@]}" sh -c 'ip link add name hub type bridge && ip link add type veth' ||
  skip 'this machine cannot make namespaces with bridges and veth links'

install_to "$WORK/prefix"
cp "$SOURCE_DIR/tests/system/deploy/systemctl" "$WORK/prefix/bin"
declare -A machines

# on HOST COMMAND...
on() {
  local pid=${machines[$1]}
  nsenter --target "$pid" --net --uts --mount --pid="/proc/$pid/ns/pid_for_children" \
    env -i -C "$WORK/jobs" PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LOGS="$WORK" "${@:2}"
}

# by USER HOST COMMAND...
by() { on "$2" setpriv --reuid="$1" --regid="$(id -g "$1")" --init-groups "${@:3}"; }

# What the page uses to reach the machines.
ssh() { on "$1" sh -c "${*:2}"; }
scp() {
  local target=${*: -1}
  on "${target%%:*}" cp "${@:1:$#-1}" "${target#*:}"
}

for host in head login n1; do
  "${isolate[@]}" "$SOURCE_DIR/tests/system/deploy/boot" "$host" "$WORK/prefix" "$WORK/$host.ready" &
  machines[$host]=$!
  disown
  at_exit kill -KILL "$!"
  eventually '' cat "$WORK/$host.ready"
done
ssh head 'ip link add name hub up type bridge && ip address add 10.9.0.1/24 dev hub'
number=2
for host in login n1; do
  nsenter --target "${machines[head]}" --net \
    ip link add name "to-$host" up master hub type veth peer name eth0 netns "${machines[$host]}"
  on "$host" sh -c "ip address add 10.9.0.$((number++))/24 dev eth0 && ip link set eth0 up"
done

# shellcheck disable=SC2016 # The backquotes are Markdown.
eval "$(sed -n '/^```sh$/,/^```$/{/^```/!p}' "$SOURCE_DIR/docs/deploy.md")" >/dev/null
eventually 'n1 idle' on head sinfo -h -o '%N %T'

echo 'A job goes from the login node to the compute node, and outlives restarts.'
cat >job.sh <<'END'
#!/bin/sh
echo "$(id -un) $(uname -n)"
until [ -e go ]; do sleep 0.1; done
exit 7
END
job=$(by "$U1" login sbatch --parsable -o job.out job.sh)
eventually "$U1 n1" cat job.out
on n1 systemctl restart allot-agent
on head systemctl restart allot-controller
eventually RUNNING by "$U1" n1 squeue -h -j "$job" -o %T

echo "Only an admin-role agent carries root's rights."
for host in login n1; do
  refused 'denied' on "$host" scancel "$job"
  refused 'denied' on "$host" sbatch --wrap true
  refused 'denied' on "$host" scontrol update PartitionName=main State=DOWN
done
refused 'denied' by "$U2" n1 sbatch --wrap true
on head scontrol update PartitionName=main MaxTime=5
touch go
eventually 'FAILED|7:0' by "$U1" login sacct -nPX -j "$job" -o State,ExitCode
expect "$U1 n1" cat job.out

echo 'A step is reached from the login node at the usual port, and outlives the agents at both ends.'
mkfifo input
by "$U1" login srun -Q sh -c 'id -un; uname -n; cat' <input >step.out &
srun=$!
exec {input}>input
eventually "$U1"$'\nn1' cat step.out
eventually '' on n1 sh -c "ss -Htn state established '( sport = :6818 )' | grep -q 10.9.0.2"
for host in n1 login; do on "$host" systemctl restart allot-agent {input}>&-; done
echo 'still here' >&"$input"
exec {input}>&-
wait "$srun"
expect "$U1"$'\nn1\nstill here' cat step.out
job=$(by "$U1" login sbatch --parsable --wait -o job.out --wrap 'srun uname -n')
expect n1 cat job.out

echo 'An agent needs a certificate from this authority.'
allot cert authority foreign
allot cert issue foreign admin login >/dev/null
on login cp foreign/admin/login/{cert,key}.pem /etc/allot/tls
on login systemctl restart allot-agent
eventually '' grep -q "login is refused: it is not from this cluster's authority" "$WORK/head-allot-controller.log"
eventually '' grep -q 'refused our certificate' "$WORK/login-allot-agent.log"
refused 'Unable to contact' on login env ALLOT_TIMEOUT=1 scontrol update PartitionName=main State=DOWN
on login rm /etc/allot/tls/cert.pem
refused 'cert.pem: No such file' on login allot-agent --controller head --relay-only --socket /run/other.sock
expect up on head sinfo -h -o %a
