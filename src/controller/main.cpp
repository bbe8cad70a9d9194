// `allot-controller`: owns the cluster's state, schedules, and answers queries.

#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "base/options.h"
#include "base/process.h"
#include "base/version.h"
#include "controller/controller.h"
#include "filter/host.h"

namespace allot::controller {
namespace {

constexpr Option<Options> kControllerOptions[] = {
    {{"config", 'f', "FILE", "SLURM_CONF", "the site's slurm.conf (/etc/slurm/slurm.conf)"},
     set_text<&Options::config_path>},
    {{"state-dir", 0, "DIR", "", "where state and history are kept (StateSaveLocation/allot)"},
     set_text<&Options::state_dir>},
    {{"listen", 0, "HOST:PORT", "", "where agents connect (every address, SlurmctldPort)"},
     set_text<&Options::listen>},
    {{"tls-dir", 0, "DIR", "", "holds ca.pem, cert.pem and key.pem (/etc/allot/tls)"},
     set_text<&Options::tls_dir>},
    {{"hook-socket", 0, "PATH", "", "the agent that its hooks' commands use (/run/allot/agent.sock)"},
     set_text<&Options::hook_socket>},
    {{"trust-node-sizes", 0, "", "", "do not check nodes against their declared sizes"},
     set_flag<&Options::trust_node_sizes>},
    {{"local", 0, "", "", "fit the configuration to this one machine, for `allot up`"},
     set_flag<&Options::local>},
    {{"only-own-user", 0, "", "", "refuse every user but the one it runs as"},
     set_flag<&Options::only_own_user>},
    {{"help", 'h', "", "", "print this help"}, set_flag<&Options::help>},
    {{"version", 'V', "", "", "print the version"}, set_flag<&Options::version>},
};

// None on PostgreSQL, where they come with the lease.
Result<std::optional<Stores>> open_stores(const Options& options, const model::Settings& settings) {
  if (!settings.store.database.empty()) return std::nullopt;
  const std::string directory = state_directory(options, settings);
  Stores stores;
  ALLOT_ASSIGN(stores.log, store::CommitLog::open(directory));
  ALLOT_ASSIGN(stores.history, open_history(directory));
  return stores;
}

// Returns only if it cannot start.
Result<> serve(const Options& options) {
  ALLOT_ASSIGN(LoadedSite loaded, load_site(options));
  announce(loaded);
  const model::Settings settings = loaded.site.config.settings;
  net::Endpoint endpoint{.port = settings.controller_port};
  if (!options.listen.empty()) {
    ALLOT_ASSIGN(endpoint, net::parse_endpoint(options.listen, settings.controller_port));
  }
  ALLOT_ASSIGN(const auto identity, net::TlsIdentity::load(options.tls_dir));
  if (identity->self().role != model::CertificateRole::controller) {
    return fail("the certificate in {} has the role {}, not controller", options.tls_dir,
                model::role_name(identity->self().role));
  }
  ALLOT_ASSIGN(std::optional<Stores> stores, open_stores(options, settings));

  net::EventLoop loop;
  Controller controller(loop, options, std::move(loaded.site), identity);
  // Agents that call while a large state is being read wait their turn, and do not back off.
  ALLOT_ASSIGN(const auto listener,
               net::listen_tls(loop, endpoint, identity, std::bind_front(&Controller::accept, &controller)));
  ALLOT_TRY(controller.open_http());
  ALLOT_TRY(stores ? controller.start_on(std::move(*stores)) : controller.stand_for_office(endpoint.port));
  controller.start_http();
  net::Timer patience(loop);
  for (const int signal : {SIGTERM, SIGINT}) {
    loop.on_signal(signal, [&] {
      patience.start(std::chrono::seconds{2}, [&] { loop.stop(); });
      controller.prepare_to_stop([&] { loop.stop(); });
    });
  }
  loop.on_signal(SIGHUP, [&] {
    controller.reconfigure({.uid = Uid{geteuid()}, .via = identity->self()},
                           [](const Result<pb::Reconfigured>& outcome) {
                             if (!outcome) log::error("{}", outcome.error().message);
                           });
  });
  log::info("allot-controller {} serves cluster {} on port {}", kVersion, settings.cluster_name,
            endpoint.port);
  loop.run();

  // All that was acknowledged is on disk, so there is no reason to wait for a thread
  // that a name service or MailProg is holding up.
  log::info("stopping");
  std::_Exit(0);
}

Result<> run(Arguments arguments) {
  if (!arguments.empty() && arguments[0] == filter::kHostArgument) return filter::host_script(arguments);
  const OptionTable<Options> table(kControllerOptions);
  Options options;
  ALLOT_ASSIGN(const std::vector<std::string> operands, table.parse(arguments, options));
  if (!operands.empty()) return fail("unexpected argument '{}'", operands[0]);
  if (options.help) {
    fmt::print("Usage: allot-controller [OPTION...]\n\n{}", table.help());
  } else if (options.version) {
    fmt::print("allot-controller {}\n", kVersion);
  } else {
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);  // A file size limit is then a failed commit, like a full disk.
    raise_descriptor_limit();       // Each agent takes one.
    return serve(options);
  }
  return {};
}

}  // namespace
}  // namespace allot::controller

// Read by jemalloc. Huge pages spare a large queue most of its page faults and TLB misses. The last
// setting lets small allocations be cut from the large blocks that MemoryAhead frees.
extern "C" {
const char* malloc_conf = "thp:always,narenas:2,lg_extent_max_active_fit:16";
}

int main(int argc, char** argv) {
  const auto ran = allot::controller::run(std::vector<std::string>(argv + std::min(argc, 1), argv + argc));
  if (!ran) fmt::print(stderr, "allot-controller: error: {}\n", ran.error().message);
  return ran ? 0 : 1;
}
