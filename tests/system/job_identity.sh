#!/bin/bash
# A job runs with its submitter's ids, groups, umask and limits, and other users cannot read it in the spool.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root 'submitting as other users'

start_cluster <<<'NodeName=n1 CPUs=2
PartitionName=main Nodes=ALL Default=YES'

cat >describe.sh <<'SCRIPT'
#!/bin/bash
grep -E '^(Uid|Gid|Groups|CapEff|Umask):' /proc/self/status
ulimit -S -n -s -t
SCRIPT
restricted() (
  umask 027
  ulimit -S -n 321 -s 4000 -t 999
  as "$@"
)
for user in "$U1" "$U2"; do
  restricted "$user" sbatch --wait -Q -o "$user.out" describe.sh
  expect "$(restricted "$user" bash describe.sh)" cat "$user.out"
  expect "$user 640" stat -c '%U %a' "$user.out"
done

restricted "$U1" sbatch --wait -Q -o unbound.out --propagate=STACK --wrap 'ulimit -s; ulimit -t'
expect "4000 $(ulimit -S -t)" xargs <unbound.out

as "$U1" sbatch --wait -Q -o login.out --export=NONE --wrap 'printenv USER'
expect "$U1" cat login.out

cat >secret.sh <<'SCRIPT'
#!/bin/sh
echo "$0" >where
exec sleep 600
SCRIPT
as "$U1" sbatch -Q secret.sh
eventually 1 grep -c slurm_script where
script=$(<where)
as "$U1" cmp secret.sh "$script"
refused 'Permission denied' as "$U2" cat "$script"
refused 'Permission denied' as "$U2" ls "${script%/steps/*}/claims"
