#include "cli/slurm/view/node_view.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "model/preempt_mode.h"

namespace allot::cli::view {
namespace {

using Base = NodeState::Base;

struct StateWords {
  std::string_view long_name;
  std::string_view short_name;
};

// Indexed by NodeState::Base.
constexpr std::array<StateWords, 6> kBaseWords{{
    {"unknown", "unk"},
    {"down", "down"},
    {"idle", "idle"},
    {"allocated", "alloc"},
    {"mixed", "mix"},
    {"future", "futr"},
}};

constexpr StateWords kMaintenanceWords{"maint", "maint"};

const StateWords& base_words(Base base) { return kBaseWords.at(static_cast<std::size_t>(base)); }

Base base_of(const pb::NodeView& node) {
  if (node.spec().initial_state() == pb::NodeSpec::FUTURE && !node.has_hardware()) return Base::future;
  if (node.record().down() != pb::NodeRecord::NO_CAUSE) return Base::down;
  if (node.allocated_cpus() >= node.spec().cpus()) return Base::allocated;
  if (node.allocated_cpus() > 0 || node.allocated_memory_mib() > 0) return Base::mixed;
  return node.has_hardware() ? Base::idle : Base::unknown;
}

// The one word that matters most.
StateWords leading_words(const NodeState& state) {
  if (state.invalid) return {"inval", "inval"};
  if (state.fail) return state.busy() ? StateWords{"failing", "failg"} : StateWords{"fail", "fail"};
  if (state.drain) return state.busy() ? StateWords{"draining", "drng"} : StateWords{"drained", "drain"};
  if (state.maintenance && !state.busy() && state.base != Base::down) return kMaintenanceWords;
  if (state.base == Base::idle && !state.completing && !state.not_responding) {
    if (state.reserved) return {"reserved", "resv"};
    if (state.planned) return {"planned", "plnd"};
  }
  if (!state.completing || state.base == Base::down) return base_words(state.base);
  return state.base == Base::allocated ? StateWords{"allocated+", "alloc+"}
                                       : StateWords{"completing", "comp"};
}

std::string with_suffix(std::string_view word, const NodeState& state) {
  const auto marked = [&](char mark) { return std::string(word.substr(0, word.find('+'))) + mark; };
  if (state.invalid) return std::string(word);
  if (state.maintenance && word != kMaintenanceWords.long_name) return marked('$');
  if (state.not_responding) return marked('*');
  const bool is_only_in_use = state.busy() && !state.completing && !state.drain && !state.fail;
  return state.planned && is_only_in_use ? marked('-') : std::string(word);
}

// 2048 is 2K.
std::string count_text(std::uint64_t count) {
  std::string_view units = " KMGTP";
  for (; count > 0 && count % 1024 == 0 && units.size() > 1; units.remove_prefix(1)) count /= 1024;
  return fmt::format("{}{}", count, trim(units.substr(0, 1)));
}

}  // namespace

NodeState NodeState::of(const pb::NodeView& node) {
  const pb::NodeRecord& record = node.record();
  const Base base = base_of(node);
  return {.base = base,
          .drain = record.drain() != pb::NodeRecord::NO_CAUSE && !record.failing(),
          .completing = node.completing(),
          .not_responding = !node.responding() && base != Base::future,
          .fail = record.failing(),
          .invalid = record.drain() == pb::NodeRecord::TOO_SMALL,
          .reserved = node.has_reservation(),
          .maintenance = node.in_maintenance(),
          .planned = node.planned()};
}

std::int64_t NodeState::rank() const {
  std::int64_t flags = 0;
  for (const bool flag : {planned, invalid, maintenance, fail, not_responding, completing, drain, reserved})
    flags = flags * 2 + (flag ? 1 : 0);
  return flags * std::ssize(kBaseWords) + static_cast<std::int64_t>(base);
}

std::string NodeState::long_name() const { return with_suffix(leading_words(*this).long_name, *this); }

std::string NodeState::short_name() const { return with_suffix(leading_words(*this).short_name, *this); }

std::string NodeState::full_name() const {
  std::string name = to_upper(base_words(base).long_name);
  if (completing) name += "+COMPLETING";
  if (drain) name += "+DRAIN";
  if (invalid) name += "+INVALID_REG";
  if (fail) name += "+FAIL";
  if (maintenance) name += "+MAINTENANCE";
  if (reserved) name += "+RESERVED";
  if (not_responding) name += "+NOT_RESPONDING";
  if (planned) name += "+PLANNED";
  return name;
}

std::string node_hostname(const pb::NodeView& node) {
  return node.spec().hostname().empty() ? node.spec().name() : node.spec().hostname();
}

std::string node_address(const pb::NodeView& node) {
  return node.spec().address().empty() ? node_hostname(node) : node.spec().address();
}

std::string node_gres(const pb::NodeView& node) {
  std::vector<std::string> words;
  for (const pb::GresSpec& spec : node.spec().gres()) {
    words.push_back(fmt::format("{}{}{}{}:{}", spec.name(), spec.type().empty() ? "" : ":", spec.type(),
                                spec.no_consume() ? ":no_consume" : "", count_text(spec.count())));
  }
  return join(words);
}

std::string node_gres_used(const pb::NodeView& node) {
  std::vector<std::string> words;
  for (int kind = 0; kind < node.spec().gres_size(); ++kind) {
    const pb::GresSpec& spec = node.spec().gres(kind);
    const auto& use =
        kind < node.gres_used_size() ? node.gres_used(kind) : pb::NodeView::GresUse::default_instance();
    pb::GresShare share;
    share.set_name(spec.name());
    share.set_type(spec.type());
    share.set_count(use.count());
    *share.mutable_indexes() = use.indexes();
    words.push_back(gres_text(share) + (use.count() == 0 && !spec.files().empty() ? "(IDX:N/A)" : ""));
  }
  return join(words);
}

std::string node_tres(const pb::NodeView& node, const std::vector<std::string>& tracked, bool allocated) {
  const std::uint64_t billing = node.has_billing() ? node.billing() : node.spec().cpus();
  TresTotals totals{{"cpu", allocated ? node.allocated_cpus() : node.spec().cpus()},
                    {"mem", allocated ? node.allocated_memory_mib() : node.spec().memory_mib()},
                    {"billing", allocated ? 0 : billing}};
  for (int kind = 0; kind < node.spec().gres_size(); ++kind) {
    const pb::GresSpec& gres = node.spec().gres(kind);
    const std::uint64_t used = kind < node.gres_used_size() ? node.gres_used(kind).count() : 0;
    const std::uint64_t count = allocated ? used : gres.count();
    totals["gres/" + gres.name()] += count;
    if (!gres.type().empty()) totals[fmt::format("gres/{}:{}", gres.name(), gres.type())] += count;
  }
  return tres_text(totals, tracked);
}

std::string load_text(std::uint64_t hundredths) {
  return fmt::format("{}.{:02}", hundredths / 100, hundredths % 100);
}

Result<std::vector<pb::NodeView>> load_nodes(model::Asker& client,
                                             const std::optional<std::string>& hostlist) {
  pb::Request request;
  pb::NodeQuery& query = *request.mutable_node_query();
  if (hostlist) query.set_nodes(*hostlist);
  std::vector<pb::NodeView> nodes;
  ALLOT_TRY(client.for_each_page(std::move(request), [&](pb::Reply& reply) {
    std::ranges::move(*reply.mutable_node_page()->mutable_nodes(), std::back_inserter(nodes));
  }));
  return nodes;
}

Result<pb::Reply> load_cluster(model::Asker& client, bool with_settings) {
  pb::Request request;
  request.mutable_cluster_query()->set_with_settings(with_settings);
  request.mutable_cluster_query()->set_without_capacity(true);
  return client.call(std::move(request));
}

std::string_view partition_state_name(pb::Partition::State state) {
  constexpr std::array<std::string_view, pb::Partition::State_ARRAYSIZE> kNames{"UP", "DOWN", "DRAIN",
                                                                                "INACTIVE"};
  return kNames.at(state);
}

Result<pb::Reply> load_partitions(model::Asker& client, bool with_totals) {
  pb::Request request;
  request.mutable_cluster_query()->set_without_capacity(!with_totals);
  ALLOT_ASSIGN(pb::Reply reply, client.call(std::move(request)));
  if (reply.cluster_view().partitions_are_private())
    return fail(Fault::access_denied, "PrivateData keeps partitions to operators");
  return reply;
}

std::string over_subscribe(const pb::Partition& partition) {
  if (partition.exclusive() || (!partition.force_sharing() && partition.jobs_per_cpu() <= 1)) return "NO";
  return fmt::format("{}:{}", partition.force_sharing() ? "FORCE" : "YES", partition.jobs_per_cpu());
}

std::string preempt_mode(const pb::ClusterView& cluster, const pb::Partition& partition) {
  const bool is_own = partition.has_preempt_mode();
  const bool by_priority = cluster.preempts_by_priority() || partition.preempts_by_priority();
  return fmt::format("{}{}{}",
                     is_own ? model::preempt_mode_name(partition.preempt_mode(), false)
                            : model::preempt_mode_name(cluster.preempt_mode(), cluster.gang()),
                     by_priority ? ",PRIORITY" : "", cluster.preempts_within() ? ",WITHIN" : "");
}

bool is_listed(const pb::ClusterView& cluster, const pb::ClusterView::PartitionView& partition) {
  return cluster.caller_is_privileged() || !(partition.partition().hidden() || partition.closed_to_caller());
}

std::string job_defaults(const pb::Partition& partition) {
  std::vector<std::string> words;
  if (partition.default_cpus_per_gpu() > 0)
    words.push_back(fmt::format("DefCpuPerGPU={}", partition.default_cpus_per_gpu()));
  if (partition.memory().default_per_gpu_mib() > 0)
    words.push_back(fmt::format("DefMemPerGPU={}", partition.memory().default_per_gpu_mib()));
  return join(words);
}

std::string partition_tres(const pb::ClusterView& cluster, const pb::ClusterView::PartitionView& partition) {
  TresTotals totals{{"cpu", partition.total_cpus()},
                    {"mem", partition.total_memory_mib()},
                    {"node", partition.total_nodes()}};
  for (const pb::Tres& tres : partition.other_tres()) totals[tres.name()] = tres.count();
  return tres_text(totals, {cluster.tracked_tres().begin(), cluster.tracked_tres().end()});
}

std::uint64_t free_licenses(const pb::ClusterView::License& license) {
  return license.total() - std::min(license.total(), license.used() + license.remote().deficit());
}

}  // namespace allot::cli::view
