#!/usr/bin/env bash
# With FenceProgram, a job from a silent node starts again only once that node is known to be dead.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

# It does what the file `order` says: fails, hangs, or kills the attempt.
cat >"$WORK/fence" <<SCRIPT
#!/bin/sh
cd "$PWD" || exit
env >fence.env
case \$(cat order) in
  fail) echo "no route to \$1"; exit 3 ;;
  hang) exec sleep 600 ;;
  kill) kill -KILL "\$(cat "\$1.pid")" ;;
esac
SCRIPT
chmod +x "$WORK/fence"
printf '%s\n' "FenceProgram=$WORK/fence" FenceTimeout=2 >"$WORK/etc/allot.conf"
SECRET=1 start_cluster <<'CONF'
SlurmdTimeout=4
NodeName=n[1-4] CPUs=1
PartitionName=main Nodes=ALL Default=YES
CONF

# strand NODE: start a job there, stop the node's agent, and wait until the job awaits proof.
strand() {
  # shellcheck disable=SC2016 # The job expands it.
  job=$(submit --wrap 'echo $$ >"$SLURMD_NODENAME.pid"; [ -n "$SLURM_RESTART_COUNT" ] || exec sleep 600')
  eventually "$1" field "$job" %N
  eventually "$1.pid" find "$1.pid" -size +0 -newer order
  at_exit kill -CONT "$(pid_of "agent-$1")"
  kill -STOP "$(pid_of "agent-$1")"
  eventually 'PENDING NodeFencing' field "$job" '%T %r'
}
why_says() { allot why "$job" | grep -qF -- "$1"; }

# The program fails, is cut short, and succeeds under the next controller.
echo fail >order
strand n1
eventually '' why_says 'exited with status 3: no route to n1'
expect $'SLURMD_NODENAME=n1\nSLURM_SCRIPT_CONTEXT=fence' grep -E 'NODENAME|CONTEXT|SECRET' <(sort fence.env)
echo hang >order
eventually '' why_says 'timed out after 2 s'
expect alive life "$(<n1.pid)"
crash controller
echo kill >order
revive
eventually $'NODE_FAIL|n1\nCOMPLETED|n2' sacct -nPXD -j "$job" -o State,NodeList
expect dead life "$(<n1.pid)"

# The node comes back, and kills the attempt itself.
echo fail >order
strand n2
kill -CONT "$(pid_of agent-n2)"
eventually $'NODE_FAIL|n2\nCOMPLETED|n3' sacct -nPXD -j "$job" -o State,NodeList
expect dead life "$(<n2.pid)"

# An administrator says so.
echo fail >order
strand n3
kill -KILL "$(<n3.pid)"
refused 'expected yes' scontrol update NodeName=n3 Fenced=no
scontrol update NodeName=n3 Fenced=yes
eventually $'NODE_FAIL|n3\nCOMPLETED|n4' sacct -nPXD -j "$job" -o State,NodeList
