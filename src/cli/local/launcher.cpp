#include "cli/local/launcher.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <random>

#include "base/text.h"
#include "cli/client.h"
#include "cli/controllers.h"
#include "cli/local/programs.h"

namespace allot::cli::local {
namespace {

using model::CertificateRole;

constexpr std::string_view kAgentPrefix = "agent-";
constexpr const char* kOwnName = "local-cluster";  // In the certificates that name no node.
constexpr const char* kEmulatorName = "emulator";
constexpr std::string_view kBootNote = "emulator.boot";
constexpr std::string_view kIdleNote = "emulator.idle";
constexpr int kMostMoves = 3;

bool has_content(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && status.st_size > 0;
}

// A refusal is an answer too, since it comes from the controller.
Result<> check_answer(const std::string& socket) {
  const auto reply = Client(socket, std::chrono::seconds{0}).call(brief_cluster_query());
  if (reply || reply.error().fault == Fault::access_denied || reply.error().fault == Fault::invalid_user)
    return {};
  return Failed(reply.error());
}

// Empty if no controller answers at once.
pb::ClusterView view_at(const std::string& socket) {
  const auto reply = Client(socket, std::chrono::seconds{0}).call(brief_cluster_query());
  return reply ? reply->cluster_view() : pb::ClusterView();
}

model::Peer holder_of(const ControllerSet::Member& controller) {
  return {controller.name.empty() ? kOwnName : controller.name, CertificateRole::controller};
}

}  // namespace

Launcher::Launcher(const Folder& folder) : folder_(folder), controllers_(folder) {}

Daemon Launcher::agent(const std::string& node) const { return {folder_, std::string(kAgentPrefix) + node}; }

std::vector<std::string> Launcher::started_nodes() const {
  std::vector<std::string> nodes;
  for (const Daemon& daemon : Daemon::all(folder_)) {
    if (daemon.name().starts_with(kAgentPrefix)) nodes.push_back(daemon.name().substr(kAgentPrefix.size()));
  }
  return nodes;
}

Result<> Launcher::name_controllers(const std::vector<std::string>& names) {
  if (names == controllers_.names()) return {};
  ALLOT_TRY(stop_controllers());
  ALLOT_TRY(stop_agents());
  return controllers_.replace(names);
}

Result<> Launcher::certify(const std::vector<std::string>& nodes) const {
  const auto run = [&](const std::vector<std::string>& arguments) {
    return run_to_end("allot-cert", arguments, folder_.log("cert"));
  };
  const auto issue = [&](CertificateRole role, std::vector<std::string> names) -> Result<> {
    std::erase_if(names, [&](const std::string& name) {
      const std::string held = folder_.certificate({name, role});
      return has_content(held + "/ca.pem") && has_content(held + "/key.pem") &&
             has_content(held + "/cert.pem");
    });
    if (names.empty()) return {};
    return run({"issue", "--", folder_.authority(), std::string(model::role_name(role)), join(names)});
  };
  if (!has_content(folder_.authority() + "/ca.pem")) ALLOT_TRY(run({"authority", folder_.authority()}));
  for (const ControllerSet::Member& member : controllers_.members())
    ALLOT_TRY(issue(CertificateRole::controller, {holder_of(member).name}));
  ALLOT_TRY(issue(CertificateRole::admin, {kOwnName}));
  return folder_.is_emulated() ? issue(CertificateRole::admin, {kEmulatorName})
                               : issue(CertificateRole::compute, nodes);
}

Result<bool> Launcher::keep_serving() {
  ALLOT_TRY(keep_ports());
  if (!controllers_.is_any_alive()) ALLOT_TRY(keep_controller(controllers_.first()));
  // An agent that came too early would pause before its next try.
  if (std::ranges::none_of(controllers_.members(), &ControllerSet::Member::is_listening)) return false;
  ALLOT_TRY(keep_as_agent(login(), {kOwnName, CertificateRole::admin},
                          {"--socket", folder_.socket(), "--relay-only"}));
  const Result<> answered = check_answer(folder_.socket());
  obstacle_ = answered ? "" : answered.error().message;
  return answered.has_value();
}

Result<bool> Launcher::keep_standbys() {
  const auto& members = controllers_.members();
  if (members.size() == 1) return true;
  for (const ControllerSet::Member& member : members) ALLOT_TRY(keep_controller(member));
  const pb::ClusterView view = view_at(folder_.socket());
  for (const ControllerSet::Member& member : members) {
    const auto seen = std::ranges::find(view.controllers(), member.name, &pb::ControllerView::name);
    if (seen != view.controllers().end() && seen->is_up() && member.is_listening()) continue;
    obstacle_ = fmt::format("the leader does not see the controller {}", member.name);
    return false;
  }
  if (!folder_.is_emulated() || view.controllers(0).leads()) return true;
  obstacle_ = "the first controller, which alone the emulator knows, has not taken over";
  pb::Request request;
  request.mutable_takeover()->set_controller(0);
  std::ignore = Client(folder_.socket(), std::chrono::seconds{0}).call(request);  // The next look tells.
  return false;
}

Result<> Launcher::keep_agent(const std::string& node) {
  return keep_as_agent(
      agent(node), {node, CertificateRole::compute},
      {"--socket", socket_of(node), "--job-socket", folder_.socket(), "--listen", "127.0.0.1:0"});
}

Result<> Launcher::keep_emulator() {
  if (emulator().process()) return {};
  const auto last_boot = was_emulator_idle() ? folder_.recall(kBootNote) : std::nullopt;
  const std::string boot = last_boot.value_or(fmt::format("{:x}", std::random_device{}()));
  folder_.forget(kIdleNote);
  ALLOT_TRY(folder_.remember(kBootNote, boot));
  return keep(emulator(), "allot-emulate",
              {"--config", folder_.recall(Folder::kConfigNote).value_or(""), "--controller",
               controllers_.first().address(), "--tls-dir",
               folder_.certificate({kEmulatorName, CertificateRole::admin}), "--connections",
               folder_.recall(Folder::kEmulationNote).value_or(""), "--boot-id", boot, "--report",
               folder_.run(Folder::kEmulatorReport)});
}

Result<> Launcher::note_emulator_idle() const { return folder_.remember(kIdleNote, ""); }
bool Launcher::was_emulator_idle() const { return folder_.recall(kIdleNote).has_value(); }

bool Launcher::agent_answers(const std::string& node) const {
  return check_answer(socket_of(node)).has_value();
}

Result<> Launcher::stop_controllers() const {
  return controllers_.stop(controllers_.members().size() > 1 ? leader_of(view_at(folder_.socket())) : "");
}

Result<> Launcher::stop_agents() const {
  std::vector<Daemon> agents{login(), emulator()};
  for (const std::string& node : started_nodes()) agents.push_back(agent(node));
  return Daemon::stop(agents);
}

Result<> Launcher::keep_controller(const ControllerSet::Member& controller) {
  std::vector<std::string> arguments{"--config",      folder_.recall(Folder::kConfigNote).value_or(""),
                                     "--state-dir",   folder_.state(),
                                     "--listen",      controller.address(),
                                     "--tls-dir",     folder_.certificate(holder_of(controller)),
                                     "--hook-socket", folder_.socket(),
                                     "--local"};
  if (geteuid() != 0) arguments.emplace_back("--only-own-user");
  return keep(controller.daemon, "allot-controller", arguments);
}

// Agents know only the old ports, so they start afresh. Their jobs carry on, unless they are emulated.
Result<> Launcher::keep_ports() {
  if (!controllers_.lacks_ports()) return {};
  if (++moves_ > kMostMoves) return fail("other programs keep taking the controller's port");
  ALLOT_TRY(stop_agents());
  started_.clear();
  return controllers_.choose_ports();
}

Result<> Launcher::keep_as_agent(const Daemon& daemon, const model::Peer& holder,
                                 std::vector<std::string> arguments) {
  arguments.insert(arguments.end(),
                   {"--controller", controllers_.addresses(), "--tls-dir", folder_.certificate(holder),
                    "--spool-dir", folder_.spool(daemon.name())});
  return keep(daemon, "allot-agent", arguments);
}

Result<> Launcher::keep(const Daemon& daemon, std::string_view program,
                        const std::vector<std::string>& arguments) {
  if (daemon.process()) return {};
  if (!started_.insert(daemon.name()).second)
    return fail("{} has exited{}", daemon.name(), quote_log(daemon.log()));
  return daemon.start(program, arguments);
}

}  // namespace allot::cli::local
