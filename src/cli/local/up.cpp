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
constexpr std::chrono::seconds kDatabasePatience{10};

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

struct Cast {
  std::vector<std::string> nodes;
  model::StorePolicy store;
};

Result<Cast> read_cast(const std::string& config_path, bool is_emulated) {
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
  return Cast{std::move(nodes), std::move(loaded.config.settings.store)};
}

// Takes a cluster from any state to ready, a look at a time.
class Startup {
 public:
  Startup(const Folder& folder, Launcher& launcher, const Cast& cast)
      : folder_(folder),
        launcher_(launcher),
        client_(folder.socket(), kStartPatience),
        nodes_(cast.nodes),
        lease_time_(cast.store.database.empty() ? std::chrono::seconds{0} : cast.store.lease_time),
        awaited_(cast.nodes),
        is_emulated_(folder.is_emulated()) {}

  Result<> run() {
    std::vector<Daemon> needed = launcher_.controllers().daemons();
    needed.insert(needed.end(), {launcher_.login(), launcher_.emulator()});
    for (const Daemon& daemon : needed) {
      if (daemon.is_paused()) return fail("{} is paused; send it SIGCONT", daemon.name());
    }
    folder_.forget(Folder::kEmulatorReport);
    // The lease of a leader that has died must run out first.
    const auto patience = kStartPatience + lease_time_;
    ALLOT_ASSIGN(const bool ready, poll_until(patience, [this] { return advance(); }));
    if (ready) return {};
    if (!serving_) {
      return fail("no answer from the controller within {} s{}{}{}", patience.count(),
                  launcher_.obstacle().empty() ? "" : ": ", launcher_.obstacle(),
                  quote_log(launcher_.controllers().first().daemon.log()));
    }
    const Daemon late = is_emulated_ ? launcher_.emulator() : launcher_.agent(awaited_.front());
    return fail("no answer from {} within {} s{}", fold_hostlist(awaited_), patience.count(),
                quote_log(late.log()));
  }

 private:
  Result<bool> advance() {
    ALLOT_ASSIGN(serving_, launcher_.keep_serving());
    ALLOT_TRY(check_database());
    if (serving_) {
      ALLOT_ASSIGN(serving_, launcher_.keep_standbys());
    }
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

  // A controller that cannot use its database stands by for ever, and has the agents say why. The two causes
  // that pass by themselves are waited out.
  Result<> check_database() {
    const auto says = [this](std::string_view words) {
      return launcher_.obstacle().find(words) != words.npos;
    };
    const bool is_away = says("stands by") && !says("has the lease") && !says("has only just started");
    if (!is_away) database_seen_ = SteadyClock::now();
    if (SteadyClock::now() - database_seen_ < kDatabasePatience) return {};
    return fail("{}", launcher_.obstacle());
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
  std::chrono::seconds lease_time_;
  Deadline database_seen_ = SteadyClock::now();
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
               choose_config(folder, config_path, launcher.controllers().is_any_alive()));
  ALLOT_ASSIGN(const Cast cast, read_cast(config, connections.has_value()));
  const std::vector<std::string>& nodes = cast.nodes;
  if (connections) ALLOT_TRY(folder.remember(Folder::kEmulationNote, std::to_string(*connections)));
  ALLOT_TRY(folder.remember(Folder::kConfigNote, config));
  ALLOT_TRY(launcher.name_controllers(cast.store.database.empty() ? std::vector<std::string>()
                                                                  : cast.store.controllers));
  ALLOT_TRY(launcher.certify(nodes));
  ALLOT_TRY(share_commands(folder));
  if (const auto closed = first_closed_folder(folder.path()); closed && geteuid() == 0) {
    report_warning("allot",
                   fmt::format("other users cannot enter {}, so they cannot use this cluster", *closed));
  }
  const bool was_idle = launcher.was_emulator_idle();
  if (auto started = Startup(folder, launcher, cast).run(); !started) {
    if (fresh) {  // Leave things as they were found.
      std::ignore = launcher.stop_controllers();
      std::ignore = launcher.stop_agents();
    }
    if (fresh && was_idle) std::ignore = launcher.note_emulator_idle();
    return started;
  }
  print(fmt::format("The cluster in {} is up, with {} {}node{}.\n", folder.path(), nodes.size(),
                    connections ? "emulated " : "", nodes.size() == 1 ? "" : "s"));
  return {};
}

}  // namespace allot::cli::local
