#!/bin/bash
# A missing output folder is made as the user. One that cannot be fails the job, with the cause, not the node.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root 'submitting as other users'

start_cluster <<<'NodeName=n1 CPUs=2
PartitionName=main Nodes=ALL Default=YES'

job=$(as "$U1" sbatch --parsable -o 'logs/deep/%j.out' --wrap 'echo hello')
eventually COMPLETED recorded "$job" State
expect hello cat "logs/deep/$job.out"
expect "$U1 $U1 $U1" xargs < <(stat -c %U logs logs/deep "logs/deep/$job.out")

# fails_with CAUSE SBATCH_OPTION...
fails_with() {
  local job
  job=$(as "$U1" sbatch --parsable "${@:2}" --wrap 'touch ran')
  eventually 'FAILED|0:53' recorded "$job" State,ExitCode
  [[ $(scontrol show job "$job") == *"$1"* ]] || fail "scontrol does not say '$1': $(scontrol show job "$job")"
  [[ $(recorded "$job" Reason) == *"$1"* ]] || fail "sacct does not say '$1': $(recorded "$job" Reason)"
  [[ ! -e ran ]] || fail 'the script ran'
}
mkdir -m 755 closed
echo precious >closed/file
ln -s closed/file link
fails_with "$PWD/closed/out: Permission denied" -o closed/out
fails_with "$PWD/closed/logs: Permission denied" -e closed/logs/err
fails_with "$PWD/link: Permission denied" -o link
fails_with "$PWD/absent: No such file or directory" -i absent
expect precious cat closed/file

eventually idle sinfo -h -o %T
as "$U1" sbatch --wait -Q --wrap true
