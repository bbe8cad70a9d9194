// `allot-agent`: relays a machine's commands to the controller, and runs its jobs.

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "agent/agent.h"
#include "agent/machine_lines.h"
#include "agent/open_folder.h"
#include "base/log.h"
#include "base/options.h"
#include "base/process.h"
#include "base/text.h"
#include "base/version.h"

namespace allot::agent {
namespace {

constexpr std::uint16_t kDefaultPort = 6817;

struct Flags {
  std::string controller;
  std::string tls_dir = "/etc/allot/tls";
  std::string spool_dir = "/var/spool/allot/agent";
  std::string socket = "/run/allot/agent.sock";
  std::string job_socket;
  std::string listen;
  bool relay_only = false;
  bool describe = false;
  bool help = false;
  bool version = false;
};

constexpr Option<Flags> kFlags[] = {
    {{"controller", 0, "HOST[:PORT],...", "", "the controller to serve, and its backups (port 6817)"},
     set_text<&Flags::controller>},
    {{"tls-dir", 0, "DIR", "", "the certificate, which names this node (/etc/allot/tls)"},
     set_text<&Flags::tls_dir>},
    {{"spool-dir", 0, "DIR", "", "a local folder for scripts and results (/var/spool/allot/agent)"},
     set_text<&Flags::spool_dir>},
    {{"socket", 0, "PATH", "", "where commands connect (/run/allot/agent.sock)"}, set_text<&Flags::socket>},
    {{"job-socket", 0, "PATH", "", "where jobs' commands connect (as --socket)"},
     set_text<&Flags::job_socket>},
    {{"listen", 0, "HOST:PORT", "", "where other agents connect, for steps; port 0 is any (:6818)"},
     set_text<&Flags::listen>},
    {{"relay-only", 0, "", "", "run no jobs, as on a login node"}, set_flag<&Flags::relay_only>},
    {{"describe", 'C', "", "", "print this machine's lines for slurm.conf and gres.conf"},
     set_flag<&Flags::describe>},
    {{"help", 'h', "", "", "show this help"}, set_flag<&Flags::help>},
    {{"version", 'V', "", "", "show the version"}, set_flag<&Flags::version>},
};

// Commands may take half of the descriptors, and one user half of those, so that jobs can always start.
Relay::Limits relay_limits_within(std::size_t descriptors) {
  Relay::Limits limits;
  limits.all_users.clients = std::min(limits.all_users.clients, descriptors / 2);
  limits.each_user.clients = std::min(limits.each_user.clients, descriptors / 4);
  return limits;
}

// Steps' routes may take a quarter of them, and one user's half of those.
RouteLedger::Limits route_limits_within(std::size_t descriptors) {
  RouteLedger::Limits limits;
  limits.all_users.connections = std::min(limits.all_users.connections, descriptors / 4);
  limits.each_user.connections = std::min(limits.each_user.connections, descriptors / 8);
  return limits;
}

Result<net::Endpoint> parse_listen(std::string_view text) {
  constexpr std::string_view kAnyPort = ":0";
  if (!text.ends_with(kAnyPort)) return net::parse_endpoint(text, kUsualPeerPort);
  return net::parse_endpoint(text.substr(0, text.size() - kAnyPort.size()), 0);
}

Result<std::vector<net::Endpoint>> parse_controllers(std::string_view list) {
  std::vector<net::Endpoint> endpoints;
  for (const std::string_view item : split_list(list)) {
    ALLOT_ASSIGN(net::Endpoint endpoint, net::parse_endpoint(item, kDefaultPort));
    const auto is_same = [&](const net::Endpoint& other) {
      return other.host == endpoint.host && other.port == endpoint.port;
    };
    if (std::ranges::any_of(endpoints, is_same)) return fail("--controller names {} twice", item);
    endpoints.push_back(std::move(endpoint));
  }
  if (endpoints.empty()) return fail("--controller is required");
  return endpoints;
}

Result<NodeSettings> node_settings(const Flags& flags, const std::string& name) {
  std::error_code error;
  const auto step_program =
      std::filesystem::read_symlink("/proc/self/exe", error).replace_filename("allot-step");
  if (error) return fail("/proc/self/exe: {}", error.message());
  if (access(step_program.c_str(), X_OK) != 0) return fail_errno(step_program.native());
  const auto job_socket =
      std::filesystem::absolute(flags.job_socket.empty() ? flags.socket : flags.job_socket, error);
  if (error) return fail("bad socket path: {}", error.message());
  if (const auto folder = geteuid() == 0 ? open_folder_above(flags.spool_dir) : std::nullopt)
    log::warning("whoever can write {} can replace the spool below it, and so run code in any job", *folder);
  return NodeSettings{name, flags.spool_dir, step_program, job_socket};
}

Result<> serve(const Flags& flags) {
  if (flags.relay_only && !flags.listen.empty())
    return fail("an agent with --relay-only has no use for --listen");
  ALLOT_ASSIGN(const std::vector<net::Endpoint> controllers, parse_controllers(flags.controller));
  ALLOT_ASSIGN(const auto identity, net::TlsIdentity::load(flags.tls_dir));
  const std::size_t descriptors = raise_descriptor_limit();
  AgentSettings settings{.socket = flags.socket,
                         .relay_limits = relay_limits_within(descriptors),
                         .identity = identity,
                         .route_limits = route_limits_within(descriptors)};
  if (!flags.listen.empty()) {
    ALLOT_ASSIGN(settings.listen, parse_listen(flags.listen));
  }
  if (!flags.relay_only) {
    ALLOT_ASSIGN(settings.node, node_settings(flags, identity->self().name));
  }

  umask(S_IWGRP | S_IWOTH);  // Every user must be able to pass through the folders that it makes.
  for (const int signal : {SIGCHLD, SIGPIPE, SIGHUP}) std::signal(signal, SIG_IGN);
  net::EventLoop loop;
  for (const int signal : {SIGTERM, SIGINT}) loop.on_signal(signal, [&loop] { loop.stop(); });
  std::vector<ControllerLink::Dial> dials;
  dials.reserve(controllers.size());
  for (const net::Endpoint& controller : controllers) {
    dials.emplace_back([&](ControllerLink::Dialled dialled) {
      return net::connect_to_controller(loop, controller, identity, std::move(dialled));
    });
  }
  const auto agent = Agent::start(loop, settings, std::move(dials));
  if (!agent) return Failed(agent.error());
  log::info("agent {} for {}, with the {} role, is listening at {}", kVersion, identity->self().name,
            model::role_name(identity->self().role), flags.socket);
  loop.run();
  log::info("stopping; running jobs carry on");
  return {};
}

Result<> run(Arguments arguments) {
  const OptionTable<Flags> table(kFlags);
  Flags flags;
  ALLOT_ASSIGN(const auto operands, table.parse(arguments, flags));
  if (!operands.empty()) return fail("unexpected argument '{}'", operands.front());
  if (flags.help) {
    fmt::print("Usage: allot-agent --controller HOST[:PORT] [OPTION...]\n\n{}", table.help());
  } else if (flags.version) {
    fmt::print("allot-agent {}\n", kVersion);
  } else if (flags.describe) {
    ALLOT_ASSIGN(const MachineShape shape, measure_shape());
    fmt::print("{}", machine_lines(shape));
  } else {
    return serve(flags);
  }
  return {};
}

}  // namespace
}  // namespace allot::agent

int main(int argc, char** argv) {
  if (argc == 0) return 1;
  const allot::Result<> outcome = allot::agent::run(std::vector<std::string>(argv + 1, argv + argc));
  if (!outcome) fmt::print(stderr, "allot-agent: error: {}\n", outcome.error().message);
  return outcome ? 0 : 1;
}
