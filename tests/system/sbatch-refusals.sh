#!/bin/bash
# sbatch refuses slips and oversized input with the line, the cause or the limit, and queues nothing.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
start_cluster <<<'MaxArraySize=100
NodeName=n1 CPUs=2
PartitionName=main Nodes=ALL Default=YES'

status_of() { "$@" >/dev/null 2>&1 && echo 0 || echo $?; }

# slip CAUSE DIRECTIVE
slip() {
  printf '#!/bin/sh\n#SBATCH -t 5\n#SBATCH %b\ntrue\n' "$2" >job.sh
  refused "$1" sbatch job.sh
  refused 'line 3' sbatch job.sh
}
slip 'en dash' '\u2013mem=4G'
slip 'no-break space' '--mem\u00a04G'
slip 'either side of =' '--time = 1:00'
slip 'needs quotes' '-J my job'
slip 'DOS line breaks' '-J name\r'
slip 'NULL character' '-J \0'
slip 'on the line after hetjob' 'hetjob -n2'
refused 'byte order mark' sbatch <<<$'\xef\xbb\xbf#!/bin/sh'
refused 'line 2: #PBS and #BSUB' sbatch <<<$'#!/bin/sh\n#PBS -l nodes=2'

expect 255 status_of sbatch --time=soon --wrap true
expect 255 status_of sbatch --no-such-option
expect 1 status_of sbatch --ntasks=many --wrap true
expect 7 status_of env SLURM_EXIT_ERROR=7 sbatch -p nowhere --wrap true
refused 'Invalid cluster name' sbatch -M elsewhere --wrap true

for words in 'Invalid job array specification' 100 250; do refused "$words" sbatch --array=1,250 --wrap true; done
refused 'limit of 16777216 bytes' sbatch /dev/zero
refused 'limit of 4194304 bytes' sbatch --export-file=/dev/zero --wrap true
long=$(printf '%0100000d' 0)
refused 'limit is 1048576' sbatch /dev/stdin "$long"{,,,,,} <<<'#!/bin/sh'
refused 1024 sbatch -J "$long" --wrap true
refused 1000000 sbatch -w 'n[1-99999999]' --wrap true
expect '' squeue -h -t all

# What is only ignored draws a warning, and the id is still the last word.
printf '#!/bin/sh\nset -e\n#SBATCH -J late\ncat <<END\n#SBATCH -J inner\nEND\n' >late.sh
expect 'sbatch: warning: late.sh, line 3: this #SBATCH is ignored, because it is below the first command, on line 2
1' bash -c 'sbatch --hold --parsable late.sh 2>&1'
expect late.sh field 1 %j
