#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "base/limits.h"
#include "base/text.h"
#include "cli/client.h"
#include "cli/local/launcher.h"
#include "cli/local/lifecycle.h"
#include "cli/terminal.h"

namespace allot::cli::local {
namespace {

constexpr std::chrono::seconds kCancelPatience{30};
constexpr std::chrono::seconds kEndPatience{10};

// Returns whether there was any to kill.
Result<bool> kill_every_job(Client& client) {
  pb::Request request;
  pb::JobAction& action = *request.mutable_job_action();
  action.set_verb(pb::JobAction::SIGNAL);
  action.set_signal(SIGKILL);
  action.set_target(pb::JobAction::EVERYTHING);
  ALLOT_ASSIGN(const pb::Reply reply, client.call(request));
  return reply.outcomes().changed() > 0;
}

// Among these, or else among all.
Result<bool> is_any_node_busy(Client& client, const std::optional<std::string>& nodes) {
  pb::Request request;
  pb::NodeQuery& query = *request.mutable_node_query();
  query.mutable_likeness()->set_allocated_cpus(true);
  if (nodes) query.set_nodes(*nodes);
  do {
    ALLOT_ASSIGN(const pb::Reply reply, client.call(request));
    for (const pb::NodeView& node : reply.node_page().nodes()) {
      if (node.completing() || node.allocated_cpus() > 0) return true;
    }
    query.set_cursor(reply.node_page().cursor());
  } while (query.cursor() != 0);
  return false;
}

// Restarts what has died, so that the ends are recorded and nothing resumes at the next `up`.
Result<> cancel_jobs(const Folder& folder, Launcher& launcher) {
  const bool is_emulated = folder.is_emulated();  // Then there may be millions.
  const std::chrono::seconds cancel_patience = is_emulated ? limits::kLongestRetry : kCancelPatience;
  const std::chrono::seconds end_patience = is_emulated ? limits::kLongestRetry : kEndPatience;
  const std::vector<std::string> nodes = launcher.started_nodes();
  for (const Daemon& controller : launcher.controllers().daemons()) controller.signal(SIGCONT);
  launcher.login().signal(SIGCONT);
  const auto is_serving = [&]() -> Result<bool> {
    ALLOT_ASSIGN(const bool answers, launcher.keep_serving());
    return answers && is_emulated ? launcher.keep_standbys() : answers;  // That puts the first in the lead.
  };
  ALLOT_ASSIGN(const bool serving, poll_until(cancel_patience, is_serving));
  if (!serving)
    return fail("the controller does not answer{}{}", launcher.obstacle().empty() ? "" : ": ",
                launcher.obstacle());

  Client client(folder.socket(), cancel_patience);
  ALLOT_TRY(kill_every_job(client));  // First, or a returning agent would be given waiting jobs.
  launcher.emulator().signal(SIGCONT);
  for (const std::string& node : nodes) launcher.agent(node).signal(SIGCONT);
  const auto all_ended = [&]() -> Result<bool> {
    ALLOT_ASSIGN(const bool busy,
                 is_any_node_busy(client, is_emulated ? std::nullopt : std::optional(join(nodes))));
    if (!busy) return kill_every_job(client).map(std::logical_not{});  // A job may have submitted another.
    if (is_emulated) ALLOT_TRY(launcher.keep_emulator());
    for (const std::string& node : nodes) ALLOT_TRY(launcher.keep_agent(node));
    return false;
  };
  ALLOT_ASSIGN(const bool ended, poll_until(end_patience, all_ended));
  if (!ended) return fail("some have not ended within {} s", end_patience.count());
  return {};
}

// A step is this user's, and its first argument is its spool folder.
bool is_step_of(const Folder& folder, const step::Process& process) {
  const std::string entry = fmt::format("/proc/{}/", process.pid);
  struct stat status{};
  if (process.dead || stat(entry.c_str(), &status) != 0 || status.st_uid != geteuid()) return false;
  const std::string command = read_file(entry + "cmdline", limits::kMiB).value_or("");
  const auto words = split(command, '\0');
  return words.size() > 1 && words[0].ends_with("allot-step") && words[1].starts_with(folder.spool());
}

// A step inherits its job's orphans, so killing its children again and again reaches the whole job. It is
// killed last. Returns whether no step was left.
bool kill_leftovers(const Folder& folder, bool steps_too) {
  const std::vector<step::Process> processes = step::all_processes();
  std::set<pid_t> steps;
  for (const step::Process& process : processes) {
    if (is_step_of(folder, process)) steps.insert(process.pid);
  }
  for (const step::Process& process : processes) {
    if (steps.contains(process.parent)) {
      step::send_signal(process, SIGKILL);
    } else if (steps.contains(process.pid)) {
      step::send_signal(process, steps_too ? SIGKILL : SIGCONT);
    }
  }
  return steps.empty();
}

// With no agent and no job, a step normally records its result and exits by itself.
Result<> remove_steps(const Folder& folder) {
  for (const bool steps_too : {false, true}) {
    ALLOT_ASSIGN(const bool gone,
                 poll_until(std::chrono::seconds{3}, [&] { return kill_leftovers(folder, steps_too); }));
    if (gone) return {};
  }
  return fail("an allot-step has outlived SIGKILL");
}

}  // namespace

Result<> take_down(const Folder& folder) {
  Launcher launcher(folder);
  bool are_ends_recorded = false;
  if (!Daemon::all(folder).empty()) {
    const Result<> cancelled = cancel_jobs(folder, launcher);
    are_ends_recorded = cancelled.has_value();
    if (!cancelled) {
      report_warning("allot",
                     "jobs are killed without the controller's record of it: " + cancelled.error().message);
    }
  }
  // The controllers go first, so that they do not take the agents' leaving for a fault.
  Result<> stopped = launcher.stop_controllers();
  ALLOT_TRY(launcher.stop_agents());
  if (are_ends_recorded && folder.is_emulated()) ALLOT_TRY(launcher.note_emulator_idle());
  ALLOT_TRY(remove_steps(folder));
  unlink(folder.socket().c_str());  // Commands then fail at once, and do not wait for a restart.
  unlink((folder.socket() + "-steps").c_str());
  return stopped;
}

}  // namespace allot::cli::local
