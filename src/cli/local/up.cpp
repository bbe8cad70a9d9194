#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <unordered_set>
#include <utility>

#include "base/hostlist.h"
#include "base/name_run.h"
#include "cli/client.h"
#include "cli/local/launcher.h"
#include "cli/local/lifecycle.h"
#include "cli/local/machine.h"
#include "cli/local/programs.h"
#include "cli/terminal.h"
#include "config/load.h"
#include "config/one_machine.h"

namespace allot::cli::local {
namespace {

constexpr std::size_t kMostLocalNodes = 512;  // Each is a process, and a connection to the controller.

// A link is not followed, because the companion files are read from beside the name given.
Result<std::string> choose_config(const Folder& folder, const std::optional<std::string>& given,
                                  bool running) {
  const auto remembered = folder.recall(Folder::kConfigNote);
  if (!given) return remembered ? *remembered : describe_this_machine(folder);
  std::error_code error;
  std::string path = std::filesystem::absolute(*given, error);
  if (error) return fail("{}: {}", *given, error.message());
  if (!running || !remembered) return path;
  if (path == *remembered || std::filesystem::equivalent(path, *remembered, error)) return *remembered;
  return fail("the cluster in {} is running with {}; edit that, or run 'allot down' first", folder.path(),
              *remembered);
}

Result<std::vector<std::string>> nodes_to_run(const std::string& config_path, bool is_emulated) {
  ALLOT_ASSIGN(config::Loaded loaded, config::load(config_path));
  for (const std::string& warning : loaded.warnings) report_warning("allot", warning);
  for (const std::string& warning : config::fit_to_one_machine(loaded.config, geteuid() == 0)) {
    report_warning("allot", warning);
  }
  std::vector<std::string> nodes;
  for (const pb::NodeSpec& node : loaded.config.nodes) {
    if (node.initial_state() != pb::NodeSpec::FUTURE) nodes.push_back(node.name());
  }
  if (nodes.size() > kMostLocalNodes && !is_emulated) {
    return fail(
        "{} names {} nodes, over the limit of {} for a local cluster, which runs a process for each; "
        "try --emulate",
        config_path, nodes.size(), kMostLocalNodes);
  }
  return nodes;
}

// Takes a cluster from any state to ready, a look at a time.
class Startup {
 public:
  Startup(const Folder& folder, Launcher& launcher, const std::vector<std::string>& nodes)
      : folder_(folder),
        launcher_(launcher),
        client_(folder.socket(), kStartPatience),
        nodes_(nodes),
        awaited_(nodes),
        is_emulated_(folder.is_emulated()) {}

  Result<> run() {
    for (const Daemon& daemon : {launcher_.controller(), launcher_.login(), launcher_.emulator()}) {
      if (daemon.is_paused()) return fail("{} is paused; send it SIGCONT", daemon.name());
    }
    folder_.forget(Folder::kEmulatorReport);
    ALLOT_ASSIGN(const bool ready, poll_until(kStartPatience, [this] { return advance(); }));
    if (ready) return {};
    const Daemon late = !serving_      ? launcher_.controller()
                        : is_emulated_ ? launcher_.emulator()
                                       : launcher_.agent(awaited_.front());
    return fail("no answer from {} within {} s{}", serving_ ? fold_hostlist(awaited_) : "the controller",
                kStartPatience.count(), quote_log(late.log()));
  }

 private:
  Result<bool> advance() {
    ALLOT_ASSIGN(serving_, launcher_.keep_serving());
    if (is_emulated_) {
      ALLOT_TRY(launcher_.keep_emulator());
      // Surveys of very many nodes would hold up their registration.
      if (!is_emulator_connected(folder_, launcher_.emulator())) return false;
    }
    if (!serving_) return false;
    ALLOT_TRY(survey());
    if (!std::ranges::all_of(nodes_, [this](const std::string& node) { return known_.contains(node); })) {
      ALLOT_TRY(reconfigure());
      return false;
    }
    if (is_emulated_) return are_emulated_nodes_settled();
    for (const std::string& node : nodes_) ALLOT_TRY(launcher_.keep_agent(node));
    std::erase_if(awaited_, [this](const std::string& node) { return is_settled(node); });
    return awaited_.empty();
  }

  // Any that are missing may have been added to the file since the emulator read it.
  bool are_emulated_nodes_settled() {
    std::erase_if(awaited_, [this](const std::string& node) { return responding_.contains(node); });
    if (awaited_.empty()) return true;
    if (!std::exchange(emulator_reconfigured_, true)) launcher_.emulator().signal(SIGHUP);
    folder_.forget(Folder::kEmulatorReport);
    return false;
  }

  // The controller may not yet have noticed that an agent is gone, so the agent is asked as well.
  bool is_settled(const std::string& node) const {
    if (!launcher_.agent(node).is_paused())
      return responding_.contains(node) && launcher_.agent_answers(node);
    report_warning("allot", fmt::format("the agent of {} is paused, and was not awaited", node));
    return true;
  }

  Result<> survey() {
    known_.clear();
    responding_.clear();
    pb::Request request;
    request.mutable_node_query()->mutable_likeness();
    return client_.for_each_page(request, [this](pb::Reply& reply) { take_page(reply.node_page()); });
  }

  void take_page(const pb::NodePage& page) {
    const auto take = [this](const std::string& name, const pb::NodeView& like) {
      if (like.spec().initial_state() != pb::NodeSpec::FUTURE) known_.insert(name);
      if (like.responding() && like.has_hardware()) responding_.insert(name);
    };
    if (page.names().empty()) {  // An older controller describes every node.
      for (const pb::NodeView& node : page.nodes()) take(node.spec().name(), node);
    }
    auto kind = page.kinds().begin();
    for (const pb::NameRun& run : page.names()) {
      const NameRun names{run.prefix(), run.first(), run.digits(), run.count()};
      for (std::uint32_t place = 0; place < names.count && kind != page.kinds().end(); ++place, ++kind) {
        if (std::cmp_less(*kind, page.nodes_size()))
          take(names.name(place), page.nodes(static_cast<int>(*kind)));
      }
    }
  }

  // The file has gained nodes since the running controller read it.
  Result<> reconfigure() {
    if (std::exchange(reconfigured_, true))
      return fail("the controller does not know every node of its configuration");
    pb::Request request;
    request.mutable_reconfigure();
    ALLOT_TRY(client_.call(request));
    return {};
  }

  const Folder& folder_;
  Launcher& launcher_;
  Client client_;
  const std::vector<std::string>& nodes_;
  std::vector<std::string> awaited_;
  std::unordered_set<std::string> known_;
  std::unordered_set<std::string> responding_;
  bool is_emulated_;
  bool serving_ = false;
  bool reconfigured_ = false;
  bool emulator_reconfigured_ = false;
};

}  // namespace

Result<> bring_up(const Folder& folder, const std::optional<std::string>& config_path,
                  const EmulationChoice& emulation) {
  Launcher launcher(folder);
  ALLOT_ASSIGN(const auto connections, choose_emulation(folder, launcher, emulation));
  const bool fresh = Daemon::all(folder).empty();
  ALLOT_ASSIGN(const std::string config,
               choose_config(folder, config_path, launcher.controller().process().has_value()));
  ALLOT_ASSIGN(const auto nodes, nodes_to_run(config, connections.has_value()));
  if (connections) ALLOT_TRY(folder.remember(Folder::kEmulationNote, std::to_string(*connections)));
  ALLOT_TRY(folder.remember(Folder::kConfigNote, config));
  ALLOT_TRY(launcher.certify(nodes));
  ALLOT_TRY(share_commands(folder));
  if (const auto closed = first_closed_folder(folder.path()); closed && geteuid() == 0) {
    report_warning("allot",
                   fmt::format("other users cannot enter {}, so they cannot use this cluster", *closed));
  }
  const bool was_idle = launcher.was_emulator_idle();
  if (auto started = Startup(folder, launcher, nodes).run(); !started) {
    if (fresh) std::ignore = Daemon::stop(Daemon::all(folder));  // Leave things as they were found.
    if (fresh && was_idle) std::ignore = launcher.note_emulator_idle();
    return started;
  }
  print(fmt::format("The cluster in {} is up, with {} {}node{}.\n", folder.path(), nodes.size(),
                    connections ? "emulated " : "", nodes.size() == 1 ? "" : "s"));
  return {};
}

}  // namespace allot::cli::local
