// The generic resources and licences of a request.

#include <algorithm>

#include "base/text.h"
#include "sched/demand_parts.h"

namespace allot::sched::resolve {
namespace {

using Per = GresNeed::Per;

constexpr std::size_t kMostKindsOfGres = 32;
constexpr std::size_t kMostLicenseChoices = 16;

std::uint64_t count_gpus(const Demand& demand, Per per) {
  std::uint64_t count = 0;
  for (const GresNeed& need : demand.gres) count += need.name == "gpu" && need.per == per ? need.count : 0;
  return count;
}

// `name[:type][:count]`, or without the name if `implied_name` gives it.
Result<GresNeed> parse_gres(std::string_view text, std::string_view implied_name, Per per) {
  std::vector<std::string_view> parts = split(text.substr(text.starts_with("gres/") ? 5 : 0), ':');
  if (parts.size() > 1 && parts[0] == "gres") parts.erase(parts.begin());
  if (!implied_name.empty() && parts[0] != implied_name) parts.insert(parts.begin(), implied_name);
  GresNeed need{.name = std::string(parts[0]), .per = per};
  if (const auto count = parse_count(parts.back()); count && parts.size() > 1) {
    need.count = *count;
    parts.pop_back();
  }
  if (parts.size() > 2 || parts.back().empty() || (need.name == "gpu" && need.count > kMostGpus)) {
    return fail(Fault::invalid_gres, "\"{:.60}\" is not name[:type][:count]", text);
  }
  if (per == Per::task && need.count > kMostGresPerTask)
    return fail(Fault::invalid_gres, "the limit is {} of a resource for each task", kMostGresPerTask);
  if (parts.size() == 2) need.type = parts[1];
  return need;
}

Result<> add_gpus_per_socket(const pb::Resources& asked, const model::Settings& settings, Demand& demand) {
  ALLOT_ASSIGN(auto needs, parse_gres_list(asked.gpus_per_socket(), "gpu", Per::node, settings));
  if (needs.empty()) return {};
  demand.gpu_sockets = asked.min_sockets_per_node();
  if (demand.gpu_sockets == 0) return fail(Fault::invalid_gres, "--gpus-per-socket needs --sockets-per-node");
  for (GresNeed& need : needs) {
    demand.gpus_per_socket += static_cast<std::uint32_t>(need.count);
    need.count *= demand.gpu_sockets;
    if (need.count > kMostGpus) return fail(Fault::invalid_gres, "the limit is {} GPUs", kMostGpus);
  }
  // The same GPUs may have been counted for the node too.
  if (count_gpus(demand, Per::node) == 0) {
    std::ranges::move(needs, std::back_inserter(demand.gres));
  } else if (count_gpus(demand, Per::node) != std::uint64_t{demand.gpus_per_socket} * demand.gpu_sockets) {
    return fail(Fault::invalid_gres, "{} GPUs on each of {} sockets are not the {} asked for on a node",
                demand.gpus_per_socket, demand.gpu_sockets, count_gpus(demand, Per::node));
  }
  return {};
}

// A total that is also given in shares fixes the number of shares, and is then dropped.
Result<> reconcile(Per whole, Per part, Demand& demand) {
  const std::uint64_t total = count_gpus(demand, whole);
  const std::uint64_t each = count_gpus(demand, part);
  if (total == 0 || each == 0) return {};
  const auto times = static_cast<std::uint32_t>(total / each);
  std::uint32_t& count = part == Per::node   ? demand.max_nodes
                         : whole == Per::job ? demand.tasks
                                             : demand.tasks_per_node;
  const bool agrees =
      part == Per::node ? demand.min_nodes <= times && times <= count : count == 0 || count == times;
  if (total % each != 0 || !agrees || times > kMostTasks)
    return fail(Fault::invalid_gres, "{} GPUs in shares of {} do not fit the request", total, each);
  count = times;
  if (part == Per::node) demand.min_nodes = times;

  const auto is_total = [&](const GresNeed& need) { return need.name == "gpu" && need.per == whole; };
  const std::string type = std::ranges::find_if(demand.gres, is_total)->type;
  const bool has_one_type = std::ranges::count_if(demand.gres, is_total) == 1;
  for (GresNeed& need : demand.gres) {
    if (need.name != "gpu" || need.per != part || type.empty()) continue;
    if (has_one_type ? !need.type.empty() && !equals_any_case(need.type, type) : need.type.empty())
      return fail(Fault::invalid_gres, "the GPUs are counted in two ways, and their types differ");
    if (need.type.empty()) need.type = type;
  }
  std::erase_if(demand.gres, is_total);
  return {};
}

Result<> tie_tasks_to_gpus(std::uint32_t ratio, Demand& demand) {
  if (ratio == 0 || demand.job_gpus == 0) return {};
  const std::uint64_t tasks = demand.job_gpus * ratio;
  if (tasks > kMostTasks || (demand.tasks != 0 && demand.tasks != tasks)) {
    return fail(Fault::invalid_gres, "{} GPUs with {} tasks each do not make the {} tasks asked for",
                demand.job_gpus, ratio, demand.tasks);
  }
  demand.tasks = static_cast<std::uint32_t>(tasks);
  demand.tasks_per_node = 0;
  demand.tasks_per_gpu = ratio;
  return {};
}

// Adds `a:2,b` so many times over.
Result<> add_licenses(std::string_view list, std::uint64_t times, const Inventory& inventory,
                      std::vector<LicenseNeed>& needs) {
  for (const std::string_view item : split_list(list)) {
    const std::size_t mark = std::min(item.find_first_of(":*="), item.size());
    const auto license = inventory.find_license(item.substr(0, mark));
    const auto count = mark == item.size() ? 1 : parse_count(item.substr(mark + 1));
    if (!license) return fail(Fault::invalid_license, "there is no licence \"{:.60}\"", item.substr(0, mark));
    if (!count || *count > kMostLicenses)
      return fail(Fault::invalid_license, "bad count in \"{:.60}\"", item);
    auto need = std::ranges::find(needs, *license, &LicenseNeed::license);
    if (need == needs.end()) need = needs.insert(need, {*license, 0});
    need->count = std::min<std::uint64_t>(need->count + *count * times, INT64_MAX);
  }
  return {};
}

// A demand outlives the changes to a remote licence's total, so only local ones can rule a choice out.
Result<> check_local_totals(std::vector<LicenseNeed> needs, const Inventory& inventory) {
  std::erase_if(needs, [&](const LicenseNeed& need) { return inventory.licenses()[need.license].is_remote; });
  return check_license_totals(needs, inventory);
}

}  // namespace

Result<std::vector<GresNeed>> parse_gres_list(std::string_view list, std::string_view implied_name, Per per,
                                              const model::Settings& settings) {
  std::vector<GresNeed> needs;
  for (const std::string_view item : split_list(equals_any_case(list, "none") ? "" : list)) {
    ALLOT_ASSIGN(GresNeed need, parse_gres(item, implied_name, per));
    if (std::ranges::find(settings.gres_types, need.name) == settings.gres_types.end()) {
      return fail(Fault::invalid_gres, "this cluster has no resource named \"{:.60}\"", need.name);
    }
    if (need.count > 0) needs.push_back(std::move(need));
  }
  if (needs.size() > kMostKindsOfGres)
    return fail(Fault::invalid_gres, "the limit is {} resources in a list", kMostKindsOfGres);
  return needs;
}

Result<> gres(const pb::Resources& asked, const model::Settings& settings, Demand& demand) {
  const std::tuple<const std::string&, std::string_view, Per> lists[] = {
      {asked.gres(), "", Per::node},
      {asked.gpus_per_node(), "gpu", Per::node},
      {asked.gres_per_task(), "", Per::task},
      {asked.gpus_per_task(), "gpu", Per::task},
      {asked.gpus(), "gpu", Per::job}};
  for (const auto& [list, implied_name, per] : lists) {
    ALLOT_ASSIGN(auto needs, parse_gres_list(list, implied_name, per, settings));
    if (!implied_name.empty() && !needs.empty() && count_gpus(demand, per) > 0)
      return fail(Fault::invalid_gres, "--gres=gpu and --gpus-per-node are mutually exclusive");
    std::ranges::move(needs, std::back_inserter(demand.gres));
  }
  ALLOT_TRY(add_gpus_per_socket(asked, settings, demand));
  ALLOT_TRY(reconcile(Per::job, Per::node, demand));
  ALLOT_TRY(reconcile(Per::job, Per::task, demand));
  ALLOT_TRY(reconcile(Per::node, Per::task, demand));
  std::ranges::stable_partition(demand.gres, [](const GresNeed& need) { return !need.type.empty(); });
  demand.job_gpus = count_gpus(demand, Per::job);
  return tie_tasks_to_gpus(asked.tasks_per_gpu(), demand);
}

Result<> job_gpus(Demand& demand) {
  const bool has_several_types = std::ranges::count(demand.gres, Per::job, &GresNeed::per) > 1;
  if (demand.job_gpus == 0 || (demand.max_nodes > 1 && !has_several_types)) return {};
  for (GresNeed& need : demand.gres) {
    if (need.per != Per::job) continue;
    if (need.count % demand.min_nodes != 0) {
      return fail(Fault::invalid_gres,
                  "with several types in --gpus, each count must be a multiple of the {} nodes",
                  demand.min_nodes);
    }
    need.count /= demand.min_nodes;
    need.per = Per::node;
  }
  if (demand.tasks_per_gpu > 0) demand.tasks_per_node = demand.tasks / demand.min_nodes;
  demand.max_nodes = demand.min_nodes;
  demand.job_gpus = demand.tasks_per_gpu = 0;
  return {};
}

Result<> licenses(const pb::Resources& asked, const Inventory& inventory, const model::Settings& settings,
                  Demand& demand) {
  const std::vector<std::string_view> choices = split(asked.licenses(), '|');
  if (choices.size() > 1 && asked.licenses().find(',') != std::string::npos)
    return fail(Fault::invalid_license, "licences are joined either by , or by |");
  if (choices.size() > kMostLicenseChoices)
    return fail(Fault::invalid_license, "the limit is {} licences to choose from", kMostLicenseChoices);
  const std::uint64_t tasks = std::min<std::uint64_t>(
      demand.tasks > 0 ? demand.tasks : std::uint64_t{demand.min_nodes} * demand.least_tasks_on_a_node(),
      kMostTasks);
  // The licences are counted before the nodes are chosen, so the tasks must not grow with the nodes.
  if (!asked.licenses_per_task().empty() && demand.tasks == 0 && demand.max_nodes > demand.min_nodes)
    return fail(Fault::invalid_license, "licences for each task need --ntasks or an exact count of nodes");

  Result<> last_word;
  for (const std::string_view choice : choices) {
    if (choices.size() > 1 && trim(choice).empty())
      return fail(Fault::invalid_license, "a licence's name is missing");
    std::vector<LicenseNeed> needs;
    ALLOT_TRY(add_licenses(choice, 1, inventory, needs));
    ALLOT_TRY(add_licenses(asked.licenses_per_task(), tasks, inventory, needs));
    if (!settings.license_policy.admits_excess) last_word = check_local_totals(needs, inventory);
    if (last_word && !needs.empty()) demand.license_choices.push_back(std::move(needs));
  }
  return demand.license_choices.empty() ? last_word : Result<>();
}

}  // namespace allot::sched::resolve
