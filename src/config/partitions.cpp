#include "config/partitions.h"

#include "base/time.h"
#include "config/account_keys.h"
#include "config/partition_edit.h"
#include "config/scheduling_keys.h"
#include "config/values.h"

namespace allot::config {
namespace {

using pb::Partition;

struct PartitionDraft {
  Partition& partition;
  const NodeIndex& index;
};

Result<Verdict> part_name(PartitionDraft& draft, std::string_view value) {
  ALLOT_TRY(check_name(value, "._-+@:/"));
  draft.partition.set_name(std::string(value));
  return {};
}

Result<Verdict> part_nodes(PartitionDraft& draft, std::string_view value) {
  ALLOT_ASSIGN(const NodePositions positions, draft.index.resolve(value));
  draft.partition.set_nodes(draft.index.fold(positions));
  return {};
}

Result<Verdict> part_add_nodes(PartitionDraft& draft, std::string_view value) {
  return part_nodes(draft, fmt::format("{},{}", draft.partition.nodes(), value));
}

Result<Verdict> part_remove_nodes(PartitionDraft& draft, std::string_view value) {
  ALLOT_ASSIGN(NodePositions kept, draft.index.resolve(draft.partition.nodes()));
  ALLOT_ASSIGN(const NodePositions removed, draft.index.resolve(value));
  std::erase_if(kept, [&](std::size_t position) { return std::ranges::binary_search(removed, position); });
  draft.partition.set_nodes(draft.index.fold(kept));
  return {};
}

template <auto kSetter>
Result<Verdict> part_flag(PartitionDraft& draft, std::string_view value) {
  ALLOT_ASSIGN(const bool flag, read_yes_no(value));
  (draft.partition.*kSetter)(flag);
  return {};
}

template <auto kSetter, std::uint32_t kMost = kLargestShort>
Result<Verdict> part_number(PartitionDraft& draft, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t number, read_number(value, 0, kMost));
  (draft.partition.*kSetter)(number);
  return {};
}

template <auto kSetter, std::uint32_t kMost = kUnlimited - 1>
Result<Verdict> part_limit(PartitionDraft& draft, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t limit, read_limit(value, kMost));
  (draft.partition.*kSetter)(limit);
  return {};
}

template <MemoryKey kKey>
Result<Verdict> part_memory(PartitionDraft& draft, std::string_view value) {
  return read_memory_policy(*draft.partition.mutable_memory(), kKey, value);
}

template <auto kList>
Result<Verdict> part_names(PartitionDraft& draft, std::string_view value) {
  auto& names = *kList(draft.partition);
  names.Clear();
  if (equals_any_case(value, "ALL")) return {};
  for (const std::string_view name : split_list(value)) names.Add(std::string(name));
  return {};
}

auto* allow_groups(Partition& partition) { return partition.mutable_allow_groups(); }
auto* allow_accounts(Partition& partition) { return partition.mutable_allow_accounts(); }
auto* deny_accounts(Partition& partition) { return partition.mutable_deny_accounts(); }
auto* allow_qos(Partition& partition) { return partition.mutable_allow_qos(); }
auto* deny_qos(Partition& partition) { return partition.mutable_deny_qos(); }

Result<Verdict> part_state(PartitionDraft& draft, std::string_view value) {
  const auto state = read_choice<Partition::State>(value, {{"UP", Partition::UP},
                                                           {"DOWN", Partition::DOWN},
                                                           {"DRAIN", Partition::DRAIN},
                                                           {"INACTIVE", Partition::INACTIVE}});
  ALLOT_TRY(state);
  draft.partition.set_state(*state);
  return {};
}

Result<Verdict> part_max_time(PartitionDraft& draft, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t minutes, read_minutes(value));
  draft.partition.set_max_time_minutes(minutes);
  return {};
}

Result<Verdict> part_default_time(PartitionDraft& draft, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t minutes, read_minutes(equals_any_case(value, "NONE") ? "0" : value));
  minutes == 0 ? draft.partition.clear_default_time_minutes()
               : draft.partition.set_default_time_minutes(minutes);
  return {};
}

template <auto kSetter, auto kClearer>
Result<Verdict> part_max_cpus(PartitionDraft& draft, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t cpus, read_limit(value));
  cpus == kUnlimited ? (draft.partition.*kClearer)() : (draft.partition.*kSetter)(cpus);
  return {};
}

Result<Verdict> part_select_parameters(PartitionDraft& draft, std::string_view value) {
  draft.partition.clear_select_parameters();
  if (equals_any_case(value, "NONE")) return {};
  const std::string_view name = find_spelling("CR_CORE|CR_CORE_MEMORY|CR_SOCKET|CR_SOCKET_MEMORY", value);
  if (name.empty()) return fail("expected CR_Core, CR_Core_Memory, CR_Socket or CR_Socket_Memory");
  draft.partition.set_select_parameters(std::string(name));
  return {};
}

Result<Verdict> part_over_time(PartitionDraft& draft, std::string_view value) {
  draft.partition.clear_over_time_limit_minutes();
  if (equals_any_case(value, "NONE")) return {};
  return part_limit<&Partition::set_over_time_limit_minutes, kLargestShort>(draft, value);
}

Result<Verdict> part_priority(PartitionDraft& draft, std::string_view value) {
  ALLOT_TRY(part_number<&Partition::set_priority_tier>(draft, value));
  return part_number<&Partition::set_priority_job_factor>(draft, value);
}

// NO, EXCLUSIVE, YES[:JOBS] or FORCE[:JOBS].
Result<Verdict> part_over_subscribe(PartitionDraft& draft, std::string_view value) {
  enum class Sharing : std::uint8_t { no, exclusive, offered, forced };
  const std::string_view mode = value.substr(0, value.find(':'));
  const auto sharing = read_choice<Sharing>(mode, {{"NO", Sharing::no},
                                                   {"EXCLUSIVE", Sharing::exclusive},
                                                   {"YES", Sharing::offered},
                                                   {"FORCE", Sharing::forced}});
  ALLOT_TRY(sharing);
  const bool shares = *sharing == Sharing::offered || *sharing == Sharing::forced;
  const std::string_view count = !shares ? "1" : mode == value ? "4" : value.substr(mode.size() + 1);
  ALLOT_ASSIGN(const std::uint32_t jobs, read_number(count, 1, INT16_MAX));
  draft.partition.set_exclusive(*sharing == Sharing::exclusive);
  draft.partition.set_force_sharing(*sharing == Sharing::forced);
  draft.partition.set_jobs_per_cpu(jobs);
  return {};
}

constexpr Verdict kNoExclusiveUser = lacking("nodes are shared between users and segments");

Result<Verdict> part_exclusive(PartitionDraft& draft, std::string_view value) {
  if (!find_spelling("USER|TOPO", value).empty()) return kNoExclusiveUser;
  ALLOT_ASSIGN(const bool whole_nodes, read_choice<bool>(value, {{"NO", false}, {"NODE", true}}));
  draft.partition.set_exclusive(whole_nodes);
  return {};
}

// GANG is the cluster's to choose, so here it says nothing.
Result<Verdict> part_preempt_mode(PartitionDraft& draft, std::string_view value) {
  ALLOT_ASSIGN(const PreemptChoice choice, read_preempt_mode(value));
  draft.partition.set_preempt_mode(choice.mode);
  choice.by_priority ? draft.partition.set_preempts_by_priority(true)
                     : draft.partition.clear_preempts_by_priority();
  return choice.within ? lacking("WITHIN is for the cluster or a QOS") : Verdict{};
}

Result<Verdict> part_qos(PartitionDraft& draft, std::string_view value) {
  draft.partition.clear_qos();
  if (value.empty() || equals_any_case(value, "N/A")) return {};
  ALLOT_TRY(check_name(value, "._-+@:/"));
  draft.partition.set_qos(to_lower(value));
  return {};
}

Result<Verdict> part_billing(PartitionDraft& draft, std::string_view value) {
  return read_billing_weights(draft.partition, value);
}

using PartitionKey = Key<PartitionDraft>;

constexpr PartitionKey kPartitionKeys[] = {
    {"PartitionName", part_name},
    {"Nodes", part_nodes},
    {"Nodes+", part_add_nodes},
    {"Nodes-", part_remove_nodes},
    {"Default", part_flag<&Partition::set_is_default>},
    {"State", part_state},
    {"Hidden", part_flag<&Partition::set_hidden>},
    {"MaxTime", part_max_time},
    {"DefaultTime", part_default_time},
    {"OverTimeLimit", part_over_time},
    {"MinNodes", part_number<&Partition::set_min_nodes, kUnlimited - 1>},
    {"MaxNodes", part_limit<&Partition::set_max_nodes>},
    {"MaxCPUsPerNode", part_max_cpus<&Partition::set_max_cpus_per_node, &Partition::clear_max_cpus_per_node>},
    {"MaxCPUsPerSocket",
     part_max_cpus<&Partition::set_max_cpus_per_socket, &Partition::clear_max_cpus_per_socket>},
    {"SelectTypeParameters", part_select_parameters},
    PartitionKey{"DefMemPerCPU", part_memory<MemoryKey::default_per_cpu>}.yields_to("DefMemPerNode"),
    {"DefMemPerNode", part_memory<MemoryKey::default_per_node>},
    {"DefMemPerGPU", part_memory<MemoryKey::default_per_gpu>},
    PartitionKey{"MaxMemPerCPU", part_memory<MemoryKey::max_per_cpu>}.yields_to("MaxMemPerNode"),
    {"MaxMemPerNode", part_memory<MemoryKey::max_per_node>},
    {"DefCpuPerGPU", part_number<&Partition::set_default_cpus_per_gpu>},
    {"OverSubscribe|Shared", part_over_subscribe},
    {"Exclusive", part_exclusive},
    {"Priority", part_priority},
    {"PriorityTier", part_number<&Partition::set_priority_tier>},
    {"PriorityJobFactor", part_number<&Partition::set_priority_job_factor>},
    {"AllowGroups", part_names<allow_groups>},
    {"AllowAccounts", part_names<allow_accounts>},
    {"DenyAccounts", part_names<deny_accounts>},
    {"AllowQos", part_names<allow_qos>},
    {"DenyQos", part_names<deny_qos>},
    {"RootOnly", part_flag<&Partition::set_root_only>},
    {"ReqResv", part_flag<&Partition::set_requires_reservation>},
    {"DisableRootJobs", part_flag<&Partition::set_disable_root_jobs>},
    {"LLN", part_flag<&Partition::set_least_loaded_first>},
    PartitionKey{"AllocNodes", lacking("jobs may be submitted from any host")}.unless("all"),
    {"Alternate", lacking("jobs are not passed on to another partition")},
    {"CpuBind", kOneBinding},
    PartitionKey{"ExclusiveUser", kNoExclusiveUser}.unless("no"),
    PartitionKey{"ExclusiveTopo", kNoExclusiveUser}.unless("no"),
    {"GraceTime", part_number<&Partition::set_grace_seconds, kUnlimited - 1>},
    {"PreemptMode", part_preempt_mode},
    {"QOS", part_qos},
    {"TRESBillingWeights", part_billing},
    PartitionKey{"PowerDownOnIdle", kNoPowerSaving}.unless("no"),
    PartitionKey{"SuspendTime", kNoPowerSaving}.unless(kEndless),
    {"SuspendTimeout", kNoPowerSaving},
    {"ResumeTimeout", kNoPowerSaving},
    {"Topology", kOtherTopology},
};

void check_partition(Partition& partition, Place place, Findings& findings) {
  if (partition.min_nodes() > partition.max_nodes()) {
    findings.mistake(
        place, fmt::format("MinNodes={} is above MaxNodes={}", partition.min_nodes(), partition.max_nodes()));
  }
  if (partition.default_time_minutes() > partition.max_time_minutes()) {
    findings.doubt(place, "DefaultTime is ignored: it is above MaxTime");
    partition.clear_default_time_minutes();
  }
  if (partition.nodes().empty())
    findings.doubt(place, fmt::format("partition {} has no nodes", partition.name()));
}

void check_preemption(const Partition& partition, const model::PreemptPolicy& policy, Place place,
                      Findings& findings) {
  if (!policy.by_partition && partition.preempt_mode() != pb::PREEMPT_OFF) {
    findings.doubt(place, "PreemptMode is ignored: it needs PreemptType=preempt/partition_prio");
  }
  if (policy.gang && partition.jobs_per_cpu() > 1)
    findings.classify(place, kNoTimeSlicing.kind, "OverSubscribe with PreemptMode=GANG", kNoTimeSlicing.why);
}

}  // namespace

bool is_partition_key(std::string_view key) {
  return find_key<PartitionDraft>(kPartitionKeys, key) != nullptr;
}

std::vector<Partition> read_partitions(std::span<const Line> lines, const NodeIndex& index,
                                       const model::Settings& settings, Findings& findings) {
  std::vector<Partition> partitions;
  std::map<std::string, Place> declared;
  Partition defaults;
  if (settings.disable_root_jobs) defaults.set_disable_root_jobs(true);
  for (const Line& line : lines) {
    const Place place = line[0].place;
    Partition partition = defaults;
    PartitionDraft draft{partition, index};
    const bool sound = KeyReader<PartitionDraft>(kPartitionKeys, draft, findings).read(line);
    if (equals_any_case(line[0].value, "DEFAULT")) {
      defaults = std::move(partition);
      continue;
    }
    if (!sound) continue;
    if (const auto [first, is_new] = declared.try_emplace(partition.name(), place); !is_new) {
      findings.doubt(place, fmt::format("this line is ignored: partition {} is already declared at {}",
                                        partition.name(), findings.where(first->second)));
      continue;
    }
    check_partition(partition, place, findings);
    check_preemption(partition, settings.preemption, place, findings);
    if (partition.has_select_parameters() && settings.cpu_unit != model::CpuUnit::core &&
        settings.cpu_unit != model::CpuUnit::socket)
      findings.doubt(place,
                     "SelectTypeParameters is ignored: the cluster gives out neither cores nor sockets");
    const auto rival = std::ranges::find_if(partitions, &Partition::is_default);
    if (partition.is_default() && rival != partitions.end()) {
      findings.doubt(place,
                     fmt::format("{} replaces {} as the default partition", partition.name(), rival->name()));
      rival->set_is_default(false);
    }
    partitions.push_back(std::move(partition));
  }
  return partitions;
}

Result<> edit_partition(Partition& partition, const pb::Setting& setting,
                        std::span<const pb::NodeSpec> nodes) {
  const PartitionKey* key = find_key<PartitionDraft>(kPartitionKeys, setting.key());
  const auto shortened = [&](const PartitionKey& row) {
    return starts_with_any_case(row.name(), setting.key());
  };
  if (key == nullptr && std::ranges::count_if(kPartitionKeys, shortened) == 1) {
    key = std::ranges::find_if(kPartitionKeys, shortened);
  }
  if (key == nullptr) {
    const std::string_view nearest = nearest_key<PartitionDraft>(kPartitionKeys, setting.key());
    if (nearest.empty()) return fail("a partition has no key {:.60}", setting.key());
    return fail("a partition has no key {}; did you mean {}?", setting.key(), nearest);
  }
  Partition changed = partition;
  const NodeIndex index(key->name().starts_with("Nodes") ? nodes : nodes.first(0));
  PartitionDraft draft{changed, index};
  const Result<Verdict> verdict = read_key(*key, setting.value(), draft);
  const std::string quoted = fmt::format("{}={:.80}", key->name(), setting.value());
  if (!verdict && verdict.error().fault != Fault::other) return Failed(verdict.error());
  if (!verdict) return fail("{}: {}", quoted, verdict.error().message);
  if (verdict->kind == Kind::unsupported) return fail(Fault::not_supported, "{}: {}", quoted, verdict->why);
  partition = std::move(changed);
  return {};
}

}  // namespace allot::config
