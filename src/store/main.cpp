// `allot-store`, which `allot backup` and `allot restore` run. It is a program apart so that `allot` need not
// load the databases' libraries.

#include <sys/stat.h>

#include "base/options.h"
#include "base/version.h"
#include "config/load.h"
#include "store/transfer.h"

namespace allot::store {
namespace {

constexpr std::string_view kUsage = R"(Usage: allot backup [OPTION...] FOLDER
       allot restore [OPTION...] FOLDER

`backup` copies a cluster's queue, accounts and history to a new FOLDER, while it runs.
`restore` copies them from FOLDER to the store that the configuration names, which must be empty.
FOLDER may also be the state folder of a stopped controller: that moves a cluster to PostgreSQL.

Run either on a controller's machine, as the controller's user.

)";

struct Flags {
  std::string config_path = "/etc/slurm/slurm.conf";
  std::string state_dir;
  bool help = false;
  bool version = false;
};

constexpr Option<Flags> kFlags[] = {
    {{"config", 'f', "FILE", "SLURM_CONF", "the site's slurm.conf (/etc/slurm/slurm.conf)"},
     set_text<&Flags::config_path>},
    {{"state-dir", 0, "DIR", "", "SQLite's state folder, as the controller has it (StateSaveLocation/allot)"},
     set_text<&Flags::state_dir>},
    {{"help", 'h', "", "", "print this help"}, set_flag<&Flags::help>},
    {{"version", 'V', "", "", "print the version"}, set_flag<&Flags::version>},
};

Result<Home> find_home(const Flags& flags) {
  ALLOT_ASSIGN(const config::Loaded loaded, config::load(flags.config_path));
  const model::Settings& settings = loaded.config.settings;
  return Home{settings.cluster_name, state_directory(settings.state_dir, flags.state_dir),
              settings.store.database};
}

Result<> obey(const Flags& flags, const std::string& verb, const std::string& folder) {
  ALLOT_ASSIGN(const Home home, find_home(flags));
  const bool is_backup = verb == "backup";
  umask(S_IRWXG | S_IRWXO);
  const Result<Manifest> copied = is_backup ? back_up(home, folder) : restore(folder, home);
  if (!copied)
    return fail("cannot {} {}: {}", is_backup ? "back up to" : "restore", folder, copied.error().message);
  const std::string store = home.uri.empty() ? home.directory : "PostgreSQL";
  fmt::print(
      "{} {} to {}, as of commit {}: {} jobs in the queue and {} attempts in history.\n"
      "All {} rows were read back, and are the same.\n",
      is_backup ? "Backed up" : "Restored", home.cluster, is_backup ? folder : store, copied->last_commit,
      copied->queued_jobs, copied->past_attempts, copied->rows);
  return {};
}

Result<> run(Arguments arguments) {
  const OptionTable<Flags> table(kFlags);
  Flags flags;
  ALLOT_ASSIGN(const std::vector<std::string> operands, table.parse(arguments, flags));
  if (flags.help) {
    fmt::print("{}{}", kUsage, table.help());
  } else if (flags.version) {
    fmt::print("allot-store {}\n", kVersion);
  } else if (operands.size() == 2 && (operands[0] == "backup" || operands[0] == "restore")) {
    return obey(flags, operands[0], operands[1]);
  } else {
    return fail("expected `backup FOLDER` or `restore FOLDER`; try --help");
  }
  return {};
}

}  // namespace
}  // namespace allot::store

int main(int argc, char** argv) {
  const auto ran = allot::store::run(std::vector<std::string>(argv + std::min(argc, 1), argv + argc));
  if (!ran) fmt::print(stderr, "allot: error: {}\n", ran.error().message);
  return ran ? 0 : 1;
}
