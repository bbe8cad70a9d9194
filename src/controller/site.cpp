#include "controller/site.h"

#include <unistd.h>

#include "base/file.h"
#include "base/timestamp.h"
#include "config/load.h"
#include "config/one_machine.h"
#include "controller/directory.h"
#include "model/retention.h"
#include "store/archive.h"

namespace allot::controller {

std::string state_directory(const Options& options, const model::Settings& settings) {
  return store::state_directory(settings.state_dir, options.state_dir);
}

Result<LoadedSite> load_site(const Options& options) {
  ALLOT_ASSIGN(config::Loaded read, config::load(options.config_path));
  LoadedSite loaded{{std::move(read.config), {kRoot, Uid{geteuid()}}, local_utc_offset},
                    std::move(read.warnings)};
  model::Settings& settings = loaded.site.config.settings;
  loaded.site.shares_registry = !settings.store.database.empty();
  settings.trust_node_sizes |= options.trust_node_sizes;
  if (options.trust_node_sizes) settings.node_policy.set_trusts_devices(true);
  if (options.local) {
    for (std::string& warning : config::fit_to_one_machine(loaded.site.config, geteuid() == 0))
      loaded.warnings.push_back(std::move(warning));
  }
  pb::ArchivePolicy shown = settings.archiving;
  shown.set_directory(store::archive_folder(shown, state_directory(options, settings)));
  std::ranges::move(model::archive_settings(shown), std::back_inserter(loaded.site.config.shown));
  if (settings.controller_host.empty()) settings.controller_host = short_hostname();
  if (const auto uid = look_up_uid(settings.slurm_user)) {
    loaded.site.administrators.push_back(*uid);
  } else {
    loaded.warnings.push_back(
        fmt::format("SlurmUser {} has no account, and so no rights", settings.slurm_user));
  }
  return loaded;
}

void announce(const LoadedSite& loaded) {
  const model::Settings& settings = loaded.site.config.settings;
  log::set_level(settings.debug_log   ? log::Level::debug
                 : settings.quiet_log ? log::Level::warning
                                      : log::Level::info);
  for (const std::string& warning : loaded.warnings) log::warning("{}", warning);
}

}  // namespace allot::controller
