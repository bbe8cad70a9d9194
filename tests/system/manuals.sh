#!/usr/bin/env bash
# The installed manual pages render cleanly and have every option, and completion works in bash and zsh.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

command -v mandoc >/dev/null || skip 'it needs mandoc'
command -v zsh >/dev/null || skip 'it needs zsh'
install_to "$WORK/prefix"
share=$WORK/prefix/share
page_of() { zcat "$share"/man/man?/"$1".?.gz | mandoc -T ascii -O width=1000 | sed 's/.\x08//g'; }

for page in "$share"/man/man?/*; do zcat "$page" | mandoc -T lint -W warning || fail "mandoc warns of $page"; done
for program in "$WORK"/prefix/bin/*; do
  help=$("$program" --help 2>/dev/null </dev/null) || continue # Only our own programs start that one.
  expect '' comm -23 <(grep -oE -- '--[a-zA-Z0-9_-]+' <<<"$help" | sort -u) \
    <(page_of "${program##*/}" | grep -oE -- '--[a-zA-Z0-9_-]+' | sort -u)
done
page_of allot-sbatch >page
expect '' grep -q 'allot-sbatch - submit a batch job' page
expect '' grep -q -- '-D, --chdir=DIRECTORY' page
expect 'SBATCH_ACCOUNT as --account' sh -c 'grep -A1 SBATCH_ACCOUNT page | xargs'

# in_bash WORD...: what is offered for the last word. The words are split as bash splits them.
in_bash() (
  # shellcheck source=/dev/null
  source "$share/bash-completion/completions/$1"
  COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
  "$(complete -p "$1" | awk '{ print $(NF - 1) }')" "$1" "${COMP_WORDS[-1]#=}" "${COMP_WORDS[-2]}"
  echo "${COMPREPLY[*]}"
)
expect 'sacct sacctmgr' in_bash allot sac
expect '--parsable --partition=' in_bash sbatch --par
expect 'append truncate' in_bash allot sbatch --open-mode =
expect 'hold' in_bash scontrol -M lab ho
expect '' in_bash scontrol show ho
expect '' in_bash scontrol -M ho
expect '' in_bash sbatch --mcs-l # Not supported.
expect 'issue' in_bash allot cert i
expect '--relay-only' in_bash allot-agent --rel

# typed SHELL SET_UP TEXT: the line that results when the text and a tab are typed at a terminal.
typed() {
  # shellcheck disable=SC2016 # zsh expands them.
  HISTFILE=/dev/null TERM=dumb timeout 120 zsh -fc '
    zmodload zsh/zpty
    zpty shell "$1"
    zpty -w shell "$2; bindkey -e; echo RE\"\"ADY"
    zpty -r shell text "*READY*"
    zpty -w shell "$3"$'\''\t\C-aecho \C-e >typed; echo DO""NE'\''
    zpty -r shell text "*DONE*"
    zpty -d shell' zsh "$@"
  cat typed
}
bash=('bash --norc' "source $share/bash-completion/completions/allot")
zsh=('zsh -f' "fpath+=($share/zsh/site-functions); autoload compinit; compinit -uD")
expect 'allot sbatch --open-mode=truncate' typed "${bash[@]}" 'allot sbatch --open-mode=t'
expect 'allot sbatch --open-mode=truncate' typed "${zsh[@]}" 'allot sbatch --open-mode=t'
expect 'allot simulate' typed "${zsh[@]}" 'allot sim'
expect 'scontrol uhold' typed "${zsh[@]}" 'scontrol uh'
