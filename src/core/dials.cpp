#include "core/dials.h"

#include <algorithm>

#include "base/text.h"
#include "base/time.h"
#include "base/units.h"

namespace allot::core {
namespace {

using Needs = pb::Resources;

// Stands for no limit, where one is searched for.
constexpr std::uint64_t kLongestSuggestedMinutes = std::uint64_t{365} * 24 * 60;
constexpr std::size_t kMostGresItemsTried = 4;

template <typename Count>
Dial count_dial(std::uint64_t asked, void (Needs::*set)(Count)) {
  return {1, asked, [set](pb::JobRequest& patch, std::uint64_t value) {
            (patch.mutable_resources()->*set)(static_cast<Count>(value));
          }};
}

Dial drop_dial(bool is_there, void (*drop)(pb::JobRequest&)) {
  return {0, is_there ? 1U : 0U, [drop](pb::JobRequest& patch, std::uint64_t /*value*/) { drop(patch); }};
}

Dial memory_dial(const Needs& asked, const sched::MemoryNeed& need, const sched::Inventory& inventory) {
  using Per = sched::MemoryNeed::Per;
  const auto unless_default = [&](std::uint64_t mib) { return mib > 0 ? mib : need.amount.count; };
  switch (need.per) {
    case Per::cpu:
      return count_dial(unless_default(asked.memory_per_cpu_mib()), &Needs::set_memory_per_cpu_mib);
    case Per::gpu: return count_dial(need.amount.count, &Needs::set_memory_per_gpu_mib);
    case Per::node: return count_dial(need.amount.count, &Needs::set_memory_per_node_mib);
    case Per::whole_node: break;
  }
  Mebibytes largest;
  for (const sched::Bucket& bucket : inventory.buckets())
    largest = std::max(largest, inventory.memory(bucket.example));
  return count_dial(largest.count, &Needs::set_memory_per_node_mib);
}

// A field that holds a list of `name[:type][:count]`, or of GPUs, whose name may be left out.
struct GresField {
  bool (Needs::*has)() const;
  const std::string& (Needs::*get)() const;
  std::string* (Needs::*edit)();
  bool is_of_gpus = true;
};

constexpr GresField kGresFields[] = {
    {&Needs::has_gres, &Needs::gres, &Needs::mutable_gres, false},
    {&Needs::has_licenses, &Needs::licenses, &Needs::mutable_licenses, false},
    {&Needs::has_gpus, &Needs::gpus, &Needs::mutable_gpus},
    {&Needs::has_gpus_per_node, &Needs::gpus_per_node, &Needs::mutable_gpus_per_node},
    {&Needs::has_gpus_per_task, &Needs::gpus_per_task, &Needs::mutable_gpus_per_task},
};

// An item of such a list. It has been vetted, so it is well formed.
struct GresItem {
  std::string name;  // With its colon, if it is written.
  std::string type;
  std::uint64_t count = 1;

  GresItem(const GresField& field, std::string_view text) {
    std::vector<std::string_view> parts = split(text, ':');
    if (parts.size() > 1 && parts[0] == "gres") parts.erase(parts.begin());
    if (const auto number = parts.size() > 1 || field.is_of_gpus ? parse_count(parts.back()) : std::nullopt) {
      count = *number;
      parts.pop_back();
    }
    if (!parts.empty() && (!field.is_of_gpus || parts[0].ends_with("gpu"))) {
      name = fmt::format("{}:", parts[0]);
      parts.erase(parts.begin());
    }
    if (!parts.empty()) type = parts[0];
  }

  std::string text() const { return fmt::format("{}{}{}{}", name, type, type.empty() ? "" : ":", count); }
};

// Licences may be alternatives, which `|` joins.
bool is_choice(std::string_view list) { return list.find('|') != std::string_view::npos; }
std::vector<std::string_view> items_of(std::string_view list) {
  return is_choice(list) ? split(list, '|') : split_list(list);
}

// Changes one item, on top of what the patch has done to the list so far.
void edit_gres_item(const Needs& asked, const GresField& field, std::size_t index, pb::JobRequest& patch,
                    const auto& change) {
  Needs& patched = *patch.mutable_resources();
  const std::string list = (((patched.*field.has)() ? patched : asked).*field.get)();
  std::vector<std::string_view> items = items_of(list);
  GresItem item(field, items[index]);
  change(item);
  const std::string text = item.text();
  items[index] = text;
  *(patched.*field.edit)() = join(items, is_choice(list) ? "|" : ",");
}

void add_gres_dials(const Needs& asked, std::vector<Dial>& dials) {
  for (const GresField& field : kGresFields) {
    const std::string& list = (asked.*field.get)();
    const std::vector<std::string_view> items = items_of(list);
    for (std::size_t index = 0; index < std::min(items.size(), kMostGresItemsTried); ++index) {
      const GresItem item(field, items[index]);
      dials.push_back({0, item.type.empty() ? 0U : 1U, [&, index](pb::JobRequest& patch, std::uint64_t) {
                         edit_gres_item(asked, field, index, patch,
                                        [](GresItem& edited) { edited.type.clear(); });
                       }});
      dials.push_back({1, item.count, [&, index](pb::JobRequest& patch, std::uint64_t count) {
                         edit_gres_item(asked, field, index, patch,
                                        [=](GresItem& edited) { edited.count = count; });
                       }});
    }
  }
}

void set_node_count(pb::JobRequest& patch, std::uint64_t count) {
  patch.mutable_resources()->set_min_nodes(static_cast<std::uint32_t>(count));
  patch.mutable_resources()->set_max_nodes(static_cast<std::uint32_t>(count));
}

void set_minutes(pb::JobRequest& patch, std::uint64_t minutes) {
  patch.set_time_limit_minutes(static_cast<std::uint32_t>(minutes));
}

}  // namespace

std::vector<Dial> dials_for(const pb::JobRequest& request, const sched::Demand& demand,
                            std::uint32_t time_limit_minutes, const sched::Inventory& inventory) {
  using Patch = pb::JobRequest;
  const Needs& asked = request.resources();
  std::vector<Dial> dials{
      {std::max(request.time_min_minutes(), 1U),
       std::min<std::uint64_t>(time_limit_minutes, kLongestSuggestedMinutes), set_minutes},
      memory_dial(asked, demand.memory, inventory),
  };
  add_gres_dials(asked, dials);
  const Dial others[] = {
      count_dial(asked.cpus_per_task(), &Needs::set_cpus_per_task),
      count_dial(asked.cpus_per_gpu(), &Needs::set_cpus_per_gpu),
      count_dial(asked.min_cpus_per_node(), &Needs::set_min_cpus_per_node),
      count_dial(asked.tasks(), &Needs::set_tasks),
      count_dial(asked.tasks_per_node(), &Needs::set_tasks_per_node),
      {1, asked.node_counts().empty() ? asked.min_nodes() : 0, set_node_count},
      drop_dial(!asked.constraint().empty(),
                [](Patch& patch) { patch.mutable_resources()->set_constraint(""); }),
      drop_dial(!asked.required_nodes().empty(),
                [](Patch& patch) { patch.mutable_resources()->set_required_nodes(""); }),
      drop_dial(!asked.excluded_nodes().empty(),
                [](Patch& patch) { patch.mutable_resources()->set_excluded_nodes(""); }),
      drop_dial(asked.exclusive(), [](Patch& patch) { patch.mutable_resources()->set_exclusive(false); }),
      drop_dial(asked.contiguous(), [](Patch& patch) { patch.mutable_resources()->set_contiguous(false); }),
      drop_dial(asked.switches() > 0, [](Patch& patch) { patch.mutable_resources()->set_switches(0); }),
      drop_dial(asked.tmp_disk_mib() > 0,
                [](Patch& patch) { patch.mutable_resources()->set_tmp_disk_mib(0); }),
      drop_dial(!request.reservation().empty(), [](Patch& patch) { patch.set_reservation(""); }),
  };
  dials.insert(dials.end(), std::begin(others), std::end(others));
  std::erase_if(dials, [](const Dial& dial) { return dial.asked <= dial.least; });
  return dials;
}

}  // namespace allot::core
