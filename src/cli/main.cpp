// `allot`: every command, chosen by the name that it is called under or by its first word.

#include <algorithm>
#include <cstdio>

#include "base/options.h"
#include "base/version.h"
#include "cli/check/check.h"
#include "cli/follow/commands.h"
#include "cli/local/commands.h"
#include "cli/me/me.h"
#include "cli/report/report.h"
#include "cli/slurm/sacct/sacct.h"
#include "cli/slurm/sacctmgr/sacctmgr.h"
#include "cli/slurm/salloc/salloc.h"
#include "cli/slurm/sattach/sattach.h"
#include "cli/slurm/sbatch/sbatch.h"
#include "cli/slurm/sbcast/sbcast.h"
#include "cli/slurm/scancel/scancel.h"
#include "cli/slurm/scontrol/scontrol.h"
#include "cli/slurm/sdiag/sdiag.h"
#include "cli/slurm/seff/seff.h"
#include "cli/slurm/sinfo/sinfo.h"
#include "cli/slurm/sprio/sprio.h"
#include "cli/slurm/squeue/squeue.h"
#include "cli/slurm/sreport/sreport.h"
#include "cli/slurm/srun/srun.h"
#include "cli/slurm/sshare/sshare.h"
#include "cli/slurm/sstat/sstat.h"
#include "cli/terminal.h"
#include "cli/tokens/commands.h"
#include "cli/why/why.h"

namespace allot::cli {
namespace {

struct Command {
  std::string_view name;
  int (*run)(Arguments);
  std::string_view summary;
};

int show_commands(Arguments arguments);

constexpr Command kCommands[] = {
    {"sbatch", sbatch::run, "submit a batch job"},
    {"srun", srun::run, "run tasks in parallel"},
    {"salloc", salloc::run, "hold a job while a command or a shell runs here"},
    {"sattach", sattach::run, "follow a running step's output"},
    {"sbcast", sbcast::run, "copy a file to a job's nodes"},
    {"up", local::run_up, "start a cluster on this machine"},
    {"env", local::run_env, "print the lines that point a shell at it"},
    {"down", local::run_down, "cancel its jobs and stop it"},
    {"cert", local::run_cert, "make, revoke and readmit certificates"},
    {"backup", local::run_backup, "copy a running cluster's queue, accounts and history"},
    {"restore", local::run_restore, "put such a copy back, or move a cluster to PostgreSQL"},
    {"check", check::run, "say what Allot makes of a slurm.conf"},
    {"simulate", local::run_simulate, "replay past jobs under a policy or a slurm.conf"},
    {"why", why::run, "say why a job waits, or waited"},
    {"watch", follow::run_watch, "print changes to jobs, nodes and reservations as they happen"},
    {"wait", follow::run_wait, "wait until jobs have ended, and exit as they did"},
    {"logs", follow::run_logs, "show or follow a job's output"},
    {"me", me::run, "show my accounts, limits, budgets and standing"},
    {"web", tokens::run_web, "print a link that signs in to the dashboard"},
    {"token", tokens::run_token, "list and revoke tokens for HTTP"},
    {"report", report::run, "say how much of a period's capacity did useful work"},
    {"sinfo", sinfo::run, "list partitions and the state of their nodes"},
    {"squeue", squeue::run, "list the jobs in the queue"},
    {"sprio", sprio::run, "show the factors of waiting jobs' priorities"},
    {"scancel", scancel::run, "cancel or signal jobs"},
    {"scontrol", scontrol::run, "show and change jobs, nodes and partitions"},
    {"sacct", sacct::run, "show jobs past and present"},
    {"sstat", sstat::run, "show what running steps have used so far"},
    {"seff", seff::run, "show what a job used of what it held"},
    {"sacctmgr", sacctmgr::run, "show and change accounts, users, QOS and licence pools"},
    {"sshare", sshare::run, "show shares, usage and fair share"},
    {"sreport", sreport::run, "total a period's usage"},
    {"sdiag", sdiag::run, "show the controller's counters and latencies"},
    {"help", show_commands, "list the commands"},
};

int show_commands(Arguments /*arguments*/) {
  print("Usage: allot COMMAND [ARGUMENT...]\n       allot --version\n\n");
  for (const Command& command : kCommands) print(fmt::format("  {:<10} {}\n", command.name, command.summary));
  print("\nEach command takes --help. Slurm's commands also run under their own names.\n");
  return 0;
}

const Command* find_command(std::string_view name) {
  const Command* found = std::ranges::find(kCommands, name, &Command::name);
  return found == std::end(kCommands) ? nullptr : found;
}

int run_command(const Command& command, Arguments arguments) {
  set_command_name(command.name);
  return command.run(arguments);
}

int dispatch(Arguments words) {
  const std::string_view called = words[0];
  if (const Command* command = find_command(called.substr(called.rfind('/') + 1))) {
    return run_command(*command, words.subspan(1));
  }
  if (words.size() == 1 || words[1] == "--help" || words[1] == "-h") return show_commands({});
  if (words[1] == "--version" || words[1] == "-V") {
    print(fmt::format("allot {}\n", kVersion));
    return 0;
  }
  if (const Command* command = find_command(words[1])) return run_command(*command, words.subspan(2));
  return report_error("allot", fmt::format("unknown command '{}'; try 'allot help'", words[1]));
}

}  // namespace
}  // namespace allot::cli

int main(int argc, char** argv) {
  if (argc == 0) return 1;
  return allot::cli::flush_output(allot::cli::dispatch(std::vector<std::string>(argv, argv + argc)));
}
