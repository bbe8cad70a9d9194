#include "sim/sacct_request.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"

namespace allot::sim {
namespace {

using Amounts = std::map<std::string, std::uint64_t, std::less<>>;  // By TRES, with memory in MiB.

constexpr double kLargestAmount = 1e15;
constexpr std::string_view kGresPrefix = "gres/";
constexpr std::string_view kLicensePrefix = "license/";

// `16`, `1.50K` or `187.50G`. Memory comes out in MiB, which is also its unit if it has none.
Result<std::uint64_t> parse_amount(std::string_view name, std::string_view text) {
  constexpr std::string_view kUnits = "KMGTP";
  const std::size_t unit = text.empty() ? std::string_view::npos : kUnits.find(to_upper(text).back());
  const bool has_unit = unit != std::string_view::npos;
  const auto number = parse_number<double>(text.substr(0, text.size() - (has_unit ? 1 : 0)));
  const int power = has_unit ? static_cast<int>(unit) + (name == "mem" ? -1 : 1) : 0;
  const double amount = std::ldexp(number.value_or(-1), 10 * power);
  const bool is_in_range =
      amount >= 0 && amount <= (name == "cpu" || name == "node" ? UINT32_MAX : kLargestAmount);
  if (!is_in_range || (!has_unit && amount != std::floor(amount))) {
    return fail("'{:.40}' is not an amount of {:.40}", text, name);
  }
  return static_cast<std::uint64_t>(std::llround(amount));
}

// The others, such as billing and energy, are charged or measured.
bool can_be_asked_for(std::string_view name) {
  if (name == "gres/gpumem" || name == "gres/gpuutil") return false;
  return name == "cpu" || name == "mem" || name == "node" || name.starts_with(kGresPrefix) ||
         name.starts_with(kLicensePrefix);
}

// A TRES list, with the plain columns for what it leaves out.
Result<Amounts> parse_amounts(std::string_view tres, std::string_view cpus, std::string_view nodes) {
  Amounts amounts;
  const auto add = [&](std::string_view name, std::string_view text) -> Result<> {
    ALLOT_ASSIGN(const std::uint64_t amount, parse_amount(name, text));
    if (amount > 0) amounts.emplace(name, amount);
    return {};
  };
  for (const std::string_view item : split_list(tres)) {
    const std::size_t equals = item.rfind('=');
    if (equals == std::string_view::npos) return fail("'{:.40}' is not TRES=AMOUNT", item);
    const std::string_view typed = trim(item.substr(0, equals));
    const std::size_t slash = std::min(typed.find('/'), typed.size());
    const std::string name = to_lower(typed.substr(0, slash)).append(typed.substr(slash));
    if (can_be_asked_for(name)) ALLOT_TRY(add(name, trim(item.substr(equals + 1))));
  }
  if (!cpus.empty()) ALLOT_TRY(add("cpu", cpus));
  if (!nodes.empty()) ALLOT_TRY(add("node", nodes));
  return amounts;
}

std::uint64_t amount_of(const Amounts& amounts, std::string_view name) {
  const auto found = amounts.find(name);
  return found == amounts.end() ? 0 : found->second;
}

// Without a number of nodes, all that is known is the memory for each CPU.
void ask_for_total_memory(std::uint64_t total, pb::Resources& resources) {
  if (resources.has_min_nodes()) {
    resources.set_memory_per_node_mib(std::max<std::uint64_t>(total / resources.min_nodes(), 1));
  } else {
    resources.set_memory_per_cpu_mib(std::max<std::uint64_t>(total / resources.tasks(), 1));
  }
}

// A total or, from older releases of Slurm, `4Gn` for each node and `500Mc` for each CPU.
Result<> ask_for_memory(std::string_view text, pb::Resources& resources) {
  const char per = to_lower(text).back();
  const bool has_suffix = per == 'n' || per == 'c' || per == '?';
  ALLOT_ASSIGN(const std::uint64_t amount,
               parse_amount("mem", text.substr(0, text.size() - (has_suffix ? 1 : 0))));
  if (amount == 0) return {};
  if (per == 'n') {
    resources.set_memory_per_node_mib(amount);
  } else if (per == 'c') {
    resources.set_memory_per_cpu_mib(amount);
  } else {
    ask_for_total_memory(amount, resources);
  }
  return {};
}

void ask_for_gres_and_licenses(const Amounts& amounts, pb::Resources& resources) {
  Amounts gres;
  std::vector<std::string> licenses;
  for (const auto& [name, count] : amounts) {
    if (name.starts_with(kLicensePrefix)) {
      licenses.push_back(fmt::format("{}:{}", name.substr(kLicensePrefix.size()), count));
    } else if (name.starts_with(kGresPrefix)) {
      const std::string kind = name.substr(kGresPrefix.size());
      // `gres/gpu`, which sorts first, includes what `gres/gpu:a100` counts.
      if (const auto all = gres.find(kind.substr(0, kind.find(':'))); all != gres.end()) {
        all->second -= std::min(all->second, count);
      }
      gres.emplace(kind, count);
    }
  }
  std::vector<std::string> per_node;
  const std::uint64_t nodes = std::max(resources.min_nodes(), 1U);
  for (const auto& [kind, count] : gres) {
    if (count == 0) continue;
    const bool is_gpu = kind == "gpu" || kind.starts_with("gpu:");
    const bool is_even = resources.has_min_nodes() && count % nodes == 0;
    if (is_gpu && !is_even && !resources.has_gpus()) {
      resources.set_gpus(kind == "gpu" ? std::to_string(count) : fmt::format("{}:{}", kind.substr(4), count));
    } else {
      per_node.push_back(fmt::format("{}:{}", kind, (count + nodes - 1) / nodes));
    }
  }
  if (!per_node.empty()) resources.set_gres(join(per_node));
  if (!licenses.empty()) resources.set_licenses(join(licenses));
}

}  // namespace

Result<pb::JobRequest> request_of(const SacctCells& cells, bool as_allocated) {
  ALLOT_ASSIGN(const Amounts asked,
               parse_amounts(cells.requested_tres, cells.requested_cpus, cells.requested_nodes));
  ALLOT_ASSIGN(const Amounts given,
               parse_amounts(cells.allocated_tres, cells.allocated_cpus, cells.allocated_nodes));
  Amounts amounts = as_allocated ? given : asked;
  // A plain column has no word on devices or memory, so the other side's list fills in.
  const bool is_complete = !(as_allocated ? cells.allocated_tres : cells.requested_tres).empty();
  for (const auto& entry : as_allocated ? asked : given) {
    if (!is_complete || entry.first == "cpu") amounts.insert(entry);
  }
  // ReqTRES gives only the fewest nodes that would do.
  const std::uint64_t nodes = std::max(amount_of(asked, "node"), amount_of(given, "node"));
  const std::uint64_t cpus = std::max(amount_of(amounts, "cpu"), nodes);
  if (cpus == 0) return fail("it gives no number of CPUs or nodes");

  pb::JobRequest request;
  pb::Resources& resources = *request.mutable_resources();
  resources.set_tasks(static_cast<std::uint32_t>(cpus));
  resources.set_cpus_per_task(1);
  if (nodes > 0) {
    resources.set_min_nodes(static_cast<std::uint32_t>(nodes));
    resources.set_max_nodes(static_cast<std::uint32_t>(nodes));
  }
  if (const std::uint64_t memory = amount_of(amounts, "mem"); memory > 0) {
    ask_for_total_memory(memory, resources);
  } else if (!cells.requested_memory.empty()) {
    ALLOT_TRY(ask_for_memory(cells.requested_memory, resources));
  }
  ask_for_gres_and_licenses(amounts, resources);
  if (!cells.constraints.empty()) resources.set_constraint(cells.constraints);
  request.set_partitions(cells.partition);
  request.set_account(cells.account);
  request.set_qos(cells.qos);
  return request;
}

}  // namespace allot::sim
