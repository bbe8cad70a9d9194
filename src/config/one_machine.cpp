#include "config/one_machine.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/glob.h"
#include "config/check.h"
#include "config/http_keys.h"

namespace allot::config {
namespace {

// Every program that the site may name, as a path or a pattern. One that it does not name is empty.
std::vector<std::string*> site_programs(model::Settings& settings) {
  std::vector<std::string*> programs{&settings.steps.srun_prolog, &settings.steps.srun_epilog,
                                     &settings.submit_filter.path, &settings.fence.program};
  const auto add_all = [&](auto& list) {
    for (std::string& program : list) programs.push_back(&program);
  };
  pb::HookPolicy& hooks = *settings.node_policy.mutable_hooks();
  add_all(settings.controller_hooks.prologs);
  add_all(settings.controller_hooks.epilogs);
  add_all(*hooks.mutable_prologs());
  add_all(*hooks.mutable_epilogs());
  programs.insert(programs.end(), {hooks.mutable_task_prolog(), hooks.mutable_task_epilog(),
                                   hooks.mutable_unkillable_program(),
                                   settings.node_policy.mutable_health()->mutable_program()});
  for (pb::PrivateFolders& entry : *settings.node_policy.mutable_private_folders())
    programs.push_back(entry.mutable_init_script());
  for (model::LicenseFeed& feed : settings.license_policy.feeds) programs.push_back(&feed.command.front());
  return programs;
}

void drop_empty_programs(model::Settings& settings) {
  std::erase(settings.controller_hooks.prologs, "");
  std::erase(settings.controller_hooks.epilogs, "");
  std::erase_if(settings.license_policy.feeds, [](const auto& feed) { return feed.command.front().empty(); });
  pb::HookPolicy& hooks = *settings.node_policy.mutable_hooks();
  for (auto* list : {hooks.mutable_prologs(), hooks.mutable_epilogs()})
    list->erase(std::remove(list->begin(), list->end(), ""), list->end());
  if (hooks.task_prolog().empty()) hooks.clear_task_prolog();
  if (hooks.task_epilog().empty()) hooks.clear_task_epilog();
  if (hooks.unkillable_program().empty()) hooks.clear_unkillable_program();
  if (settings.node_policy.health().program().empty()) settings.node_policy.clear_health();
  for (pb::PrivateFolders& entry : *settings.node_policy.mutable_private_folders()) {
    if (entry.init_script().empty()) entry.clear_init_script();
  }
}

// The programs and base paths that belong to the real cluster.
std::set<std::string> paths_in_service(std::span<const char* const> installed) {
  std::set<std::string> paths;
  for (const char* file : installed) {
    Result<Report> report = check(file);
    if (!report) continue;
    for (const std::string* program : site_programs(report->config.settings)) paths.insert(*program);
    for (const auto& entry : report->config.settings.node_policy.private_folders())
      paths.insert(entry.base_path());
  }
  return paths;
}

// A folder of hooks counts even while it is empty.
bool has_program(const std::string& pattern) {
  const bool is_folder = pattern.ends_with('*');
  return access(pattern.c_str(), F_OK) == 0 ||
         !matching_paths(is_folder ? pattern.substr(0, pattern.rfind('/') + 1) : pattern).empty();
}

bool has_base_path(const pb::PrivateFolders& entry) {
  std::string path = entry.base_path();
  const std::size_t varies = path.find('%');
  if (entry.make_base_path() || varies != std::string::npos) path.resize(path.rfind('/', varies) + 1);
  return access(path.c_str(), F_OK) == 0;
}

}  // namespace

std::vector<std::string> fit_to_one_machine(model::Config& config, bool is_root,
                                            std::span<const char* const> installed) {
  pb::NodePolicy& policy = config.settings.node_policy;
  config.settings.trust_node_sizes = true;
  policy.set_trusts_devices(true);
  config.settings.archiving.clear_directory();
  if (model::HttpPolicy& http = config.settings.http; http.is_on && !http_key::is_loopback(http.host))
    http = {.is_on = true, .host = "127.0.0.1", .longest_token = http.longest_token};
  // Only RequireCgroups sets it to false.
  if (policy.cgroups().is_used() && !policy.cgroups().has_is_optional())
    policy.mutable_cgroups()->set_is_optional(true);

  std::vector<std::string*> programs = site_programs(config.settings);
  std::erase_if(programs, [](const std::string* program) { return program->empty(); });
  const bool has_stakes = !programs.empty() || !policy.private_folders().empty();
  const std::set<std::string> in_service = has_stakes ? paths_in_service(installed) : std::set<std::string>();
  const auto objection = [&](const std::string& path, bool is_here) -> std::string_view {
    if (!is_here) return "this machine lacks it";
    return in_service.contains(path) ? "it serves this machine's real cluster" : "";
  };

  std::vector<std::string> warnings;
  for (std::string* program : programs) {
    const std::string_view why = objection(*program, has_program(*program));
    if (why.empty()) continue;
    warnings.push_back(fmt::format("a local cluster does not run {}: {}", *program, why));
    for (pb::Setting& setting : config.shown) {
      if (setting.value() == *program) setting.mutable_value()->append(" (not run here)");
    }
    program->clear();
  }
  drop_empty_programs(config.settings);
  for (pb::PrivateFolders& entry : *policy.mutable_private_folders()) {
    if (!entry.has_base_path()) continue;
    const std::string_view why =
        is_root ? objection(entry.base_path(), has_base_path(entry)) : "only root can";
    if (why.empty()) continue;
    warnings.push_back(
        fmt::format("a local cluster makes no private folders in {}: {}", entry.base_path(), why));
    entry.clear_base_path();
  }
  if (std::ranges::none_of(policy.private_folders(), &pb::PrivateFolders::has_base_path))
    policy.clear_private_folders();
  warnings.erase(std::unique(warnings.begin(), warnings.end()), warnings.end());
  return warnings;
}

}  // namespace allot::config
