#!/bin/bash
# What a job takes over from its submitter, and what a job submitted by a job does not.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
echo 'NodeName=n1 Name=gpu File=/dev/null' >"$WORK/etc/gres.conf"
start_cluster <<<'ClusterName=lab
SelectTypeParameters=CR_CPU_Memory
GresTypes=gpu
NodeName=n1 CPUs=8 RealMemory=1000 Gres=gpu:1
PartitionName=main Nodes=ALL Default=YES'

# run SBATCH_ARGUMENT...: print the job's output.
run() { sbatch --quiet --wait -o out "$@" && cat out; }
slurm_names() { grep -oE '^(SLURM|CUDA)[A-Z_]*' "$1" | sort; }

cat >parent.sh <<'SCRIPT'
#!/bin/sh
#SBATCH --array=3 -n2 -c2 --mem=100 --gres=gpu:1 --hint=nomultithread -m cyclic -A lab --open-mode=append
env >parent.env
sbatch --quiet --wait --mem-per-cpu=10 -o child.env --wrap env
SCRIPT
export SLURM_TIME_FORMAT=relative
run parent.sh
sbatch --quiet --wait --mem-per-cpu=10 -o alone.env --wrap env
expect 4 grep -cE '^(SLURM_(ARRAY_TASK_ID|NTASKS|MEM_PER_NODE)|CUDA_VISIBLE_DEVICES)=' parent.env
expect "$(slurm_names alone.env)" slurm_names child.env
grep -qx SLURM_TIME_FORMAT=relative child.env

export COLOUR=red
# shellcheck disable=SC2016 # The job's shell expands these.
report='echo "${COLOUR-unset} ${SHAPE-unset} ${SLURM_EXPORT_ENV-unset}"'
printf 'SHAPE=a,b c\0' >variables
expect 'unset unset NIL' run --export=NIL --wrap "$report"
expect 'blue unset ALL,COLOUR=blue' run --export=ALL,COLOUR=blue --wrap "$report"
expect 'unset a,b c unset' run --export-file=variables --wrap "$report"
expect 'unset a,b c unset' run --export-file=5 --wrap "$report" 5<variables

with_few_files() { (ulimit -Sn 77 && "$@"); }
expect 77 with_few_files run --propagate=NOFILE --wrap 'ulimit -n'
[[ $(with_few_files run --propagate=NONE --wrap 'ulimit -n') != 77 ]] || fail 'NONE passed a limit on'
SLURM_UMASK=027 expect 0027 run --wrap umask

expect BATCH run --wrap 'printenv ENVIRONMENT'

mkdir tools
printf '#!/bin/sh\necho found\n' >tools/tool.sh
PATH=$PWD/tools:$PATH expect found run tool.sh
[[ $(submit --hold -M lab --wrap true) == [0-9]*';lab' ]] || fail '--parsable left out the cluster'
