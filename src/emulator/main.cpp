// `allot-emulate`: stands in for the agents of every node of a configuration, for `allot up --emulate`.

#include <csignal>

#include "base/log.h"
#include "base/options.h"
#include "base/process.h"
#include "base/replace_file.h"
#include "base/text.h"
#include "base/version.h"
#include "config/load.h"
#include "emulator/emulator.h"

namespace allot::emulator {
namespace {

constexpr std::uint16_t kDefaultPort = 6817;
constexpr std::size_t kOtherDescriptors = 16;

struct Flags {
  std::string config;
  std::string controller;
  std::string tls_dir;
  std::string connections = "1";
  std::string boot_id = fmt::format("{:x}", to_ms(wall_clock()));
  std::string report;
  bool help = false;
  bool version = false;
};

constexpr Option<Flags> kFlags[] = {
    {{"config", 'f', "FILE", "", "the slurm.conf that names the nodes; SIGHUP reads it again"},
     set_text<&Flags::config>},
    {{"controller", 0, "HOST[:PORT]", "", "the controller to serve (port 6817)"},
     set_text<&Flags::controller>},
    {{"tls-dir", 0, "DIR", "", "a certificate with the admin role"}, set_text<&Flags::tls_dir>},
    {{"connections", 0, "N", "", "how many connections carry the nodes (1)"}, set_text<&Flags::connections>},
    {{"boot-id", 0, "TEXT", "", "the nodes' boot id (a new one)"}, set_text<&Flags::boot_id>},
    {{"report", 0, "FILE", "", "where SIGUSR1 writes the counts (the log)"}, set_text<&Flags::report>},
    {{"help", 'h', "", "", "show this help"}, set_flag<&Flags::help>},
    {{"version", 'V', "", "", "show the version"}, set_flag<&Flags::version>},
};

Result<std::vector<pb::NodeSpec>> nodes_in(const std::string& path) {
  ALLOT_ASSIGN(config::Loaded loaded, config::load(path));
  std::erase_if(loaded.config.nodes,
                [](const pb::NodeSpec& node) { return node.initial_state() == pb::NodeSpec::FUTURE; });
  return std::move(loaded.config.nodes);
}

Result<> start(Emulator& emulator, net::EventLoop& loop, const Flags& flags) {
  if (flags.config.empty() || flags.controller.empty() || flags.tls_dir.empty())
    return fail("--config, --controller and --tls-dir are required");
  const std::size_t connections = parse_number<std::size_t>(flags.connections).value_or(0);
  if (connections == 0) return fail("--connections needs a number above 0, not '{}'", flags.connections);
  ALLOT_ASSIGN(const net::Endpoint controller, net::parse_endpoint(flags.controller, kDefaultPort));
  ALLOT_ASSIGN(const auto identity, net::TlsIdentity::load(flags.tls_dir));
  ALLOT_ASSIGN(const auto nodes, nodes_in(flags.config));
  if (const std::size_t limit = raise_descriptor_limit();
      std::min(connections, nodes.size()) + kOtherDescriptors > limit)
    return fail("{} connections need more than the {} descriptors that it may open", connections, limit);
  emulator.start(nodes, connections, [&loop, controller, identity](net::Uplink::Dialled dialled) {
    return net::connect_to_controller(loop, controller, identity, std::move(dialled));
  });
  return {};
}

// Returns only if it cannot start.
Result<> serve(const Flags& flags) {
  std::signal(SIGPIPE, SIG_IGN);
  net::EventLoop loop;
  Emulator emulator(loop, flags.boot_id);
  loop.on_signal(SIGHUP, [&] {
    const auto nodes = nodes_in(flags.config);
    nodes ? emulator.reconfigure(*nodes) : log::error("{}", nodes.error().message);
  });
  loop.on_signal(SIGUSR1, [&] {
    if (flags.report.empty()) return log::info("{}", trim(emulator.report()));
    if (const auto written = replace_file(flags.report, emulator.report(), 0644); !written)
      log::error("{}", written.error().message);
  });
  ALLOT_TRY(start(emulator, loop, flags));
  loop.run();
  return {};
}

Result<> run(Arguments arguments) {
  const OptionTable<Flags> table(kFlags);
  Flags flags;
  ALLOT_ASSIGN(const auto operands, table.parse(arguments, flags));
  if (!operands.empty()) return fail("unexpected argument '{}'", operands.front());
  if (flags.help) {
    fmt::print("Usage: allot-emulate --config FILE --controller HOST[:PORT] --tls-dir DIR [OPTION...]\n\n{}",
               table.help());
  } else if (flags.version) {
    fmt::print("allot-emulate {}\n", kVersion);
  } else {
    return serve(flags);
  }
  return {};
}

}  // namespace
}  // namespace allot::emulator

int main(int argc, char** argv) {
  if (argc == 0) return 1;
  const allot::Result<> outcome = allot::emulator::run(std::vector<std::string>(argv + 1, argv + argc));
  if (!outcome) fmt::print(stderr, "allot-emulate: error: {}\n", outcome.error().message);
  return outcome ? 0 : 1;
}
