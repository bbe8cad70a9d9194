#include "core/vetting.h"

#include <algorithm>
#include <csignal>

#include "base/limits.h"
#include "base/text.h"
#include "core/mail.h"
#include "core/reserved_jobs.h"
#include "core/shapes.h"

namespace allot::core {
namespace {

constexpr std::int64_t kLatestTimeMs = 253'402'300'799'000;  // The end of the year 9999.

bool is_listed(const auto& list, const std::string& name) {
  return std::ranges::any_of(list, [&](const std::string& entry) { return equals_any_case(entry, name); });
}

bool passes(const auto& allowed, const auto& denied, const std::string& name) {
  return allowed.empty() ? !is_listed(denied, name) : is_listed(allowed, name);
}

Result<> check_entry(const State& state, const Actor& actor, Uid owner, const pb::JobRequest& request,
                     const pb::Partition& partition) {
  const std::string& name = partition.name();
  if (partition.state() == pb::Partition::DRAIN || partition.state() == pb::Partition::INACTIVE) {
    return fail_because(Fault::partition_unavailable, name);
  }
  if (partition.root_only() && actor.standing != Standing::administrator) {
    return fail(Fault::access_denied, "partition {} is RootOnly", name);
  }
  if (owner == kRoot && (partition.has_disable_root_jobs() ? partition.disable_root_jobs()
                                                           : state.settings().disable_root_jobs)) {
    return fail(Fault::invalid_user, "DisableRootJobs is set for partition {}", name);
  }
  if (is_closed_to(partition, actor)) {
    return fail(Fault::partition_group_denied, "{} is for {}", name, join(partition.allow_groups()));
  }
  if (!passes(partition.allow_accounts(), partition.deny_accounts(), request.account())) {
    return fail(Fault::invalid_account, "partition {} does not take the account \"{}\"", name,
                request.account());
  }
  if (!passes(partition.allow_qos(), partition.deny_qos(),
              request.qos().empty() ? "normal" : request.qos())) {
    return fail(Fault::invalid_qos, "partition {} does not take the QOS \"{}\"", name, request.qos());
  }
  return check_reserved_entry(state, owner, request, partition);
}

Result<std::vector<const pb::Partition*>> requested_partitions(const State& state,
                                                               const pb::JobRequest& request) {
  std::vector<const pb::Partition*> partitions;
  for (const std::string_view name : split_list(request.partitions())) {
    const sched::Partition* partition = state.scheduler->find_partition(name);
    if (partition == nullptr) return fail(Fault::invalid_partition, "there is no partition \"{}\"", name);
    if (std::ranges::count(partitions, &partition->spec) == 0) partitions.push_back(&partition->spec);
  }
  if (!partitions.empty()) return partitions;
  const auto fallback = std::ranges::find_if(state.partitions, &pb::Partition::is_default);
  if (fallback == state.partitions.end()) return fail(Fault::no_default_partition);
  return std::vector{&*fallback};
}

// Whether the job is refused, given the obstacles in each of its partitions.
Result<> check_obstacles(const std::vector<std::shared_ptr<sched::Shape>>& shapes,
                         model::PartitionEnforcement enforcement) {
  using Kind = sched::Obstacle::Kind;
  const auto refuses = [&](const auto& shape) {
    if (!shape->obstacle || shape->obstacle->kind == Kind::closed) return false;
    return shape->obstacle->kind == Kind::impossible || enforcement != model::PartitionEnforcement::no;
  };
  const auto first = std::ranges::find_if(shapes, refuses);
  const bool is_refused = enforcement == model::PartitionEnforcement::all
                              ? first != shapes.end()
                              : std::ranges::all_of(shapes, refuses);
  if (is_refused) return Failed((*first)->obstacle->refusal);
  return {};
}

}  // namespace

Result<> check_form(const pb::JobRequest& request) {
  if (request.ByteSizeLong() > limits::kRequestBytes) {
    return fail(Fault::too_large, "a job's options and arguments are limited to {} bytes",
                limits::kRequestBytes);
  }
  const std::pair<std::string_view, const std::string&> texts[] = {{"name", request.name()},
                                                                   {"partition list", request.partitions()},
                                                                   {"account", request.account()},
                                                                   {"QOS", request.qos()},
                                                                   {"wckey", request.wckey()},
                                                                   {"comment", request.comment()},
                                                                   {"comment", request.admin_comment()},
                                                                   {"mail user", request.mail_user()}};
  for (const auto& [what, text] : texts) {
    if (text.size() > limits::kTextBytes)
      return fail(Fault::too_large, "a job's {} is limited to {} bytes", what, limits::kTextBytes);
  }
  if (!is_safe_recipient(request.mail_user()))
    return fail("Invalid mail user: \"{}\" is not an address", request.mail_user());
  for (const std::int64_t time : {request.begin_ms(), request.deadline_ms()}) {
    if (time < 0 || time > kLatestTimeMs) return fail("Invalid time specified");
  }
  if (request.warning().number() >= NSIG) return fail("Invalid signal");
  return {};
}

bool is_closed_to(const pb::Partition& partition, const Actor& actor) {
  if (partition.allow_groups().empty() || actor.standing == Standing::administrator) return false;
  return std::ranges::find_first_of(partition.allow_groups(), actor.caller.groups) ==
         partition.allow_groups().end();
}

Result<Vetted> vet(State& state, const Actor& actor, Uid owner, bool is_held, pb::JobRequest& request) {
  if (request.has_time_limit_minutes() && request.time_limit_minutes() == 0)
    request.set_time_limit_minutes(kUnlimited);
  ALLOT_ASSIGN(const auto partitions, requested_partitions(state, request));
  const model::PartitionEnforcement enforcement = state.settings().enforce_partition_limits;
  Vetted vetted;
  std::vector<std::string> names;
  for (const pb::Partition* partition : partitions) {
    if (const auto entry = check_entry(state, actor, owner, request, *partition); !entry) {
      const bool was_last_hope = names.empty() && partition == partitions.back();
      if (was_last_hope || enforcement == model::PartitionEnforcement::all) return Failed(entry.error());
      vetted.warnings.push_back(
          fmt::format("partition {} is left out: {}", partition->name(), entry.error().message));
      continue;
    }
    names.push_back(partition->name());
    vetted.shapes.push_back(state.scheduler->shape_for(request, partition->name()));
  }
  request.set_partitions(join(names));
  const auto fits = check_obstacles(vetted.shapes, enforcement).and_then([&] {
    return check_reserved_room(state, request, vetted.shapes);
  });
  if (!fits) {
    if (!is_held || fits.error().fault != Fault::node_config_unavailable) return Failed(fits.error());
    vetted.warnings.push_back("the job cannot run until it is changed: " + fits.error().message);
  }
  if (vetted.shapes.size() > 1) std::ranges::stable_sort(vetted.shapes, std::greater{}, likelihood);
  if (!request.resources().prefer().empty()) {
    const auto wish = state.scheduler->shape_for(request, names[0], {}, {.takes_preference = true});
    if (wish->obstacle && wish->obstacle->refusal.fault == Fault::invalid_feature)
      return Failed(wish->obstacle->refusal);
  }
  if (request.time_min_minutes() > vetted.shapes[0]->time_limit_minutes) {
    return fail("Invalid time-min specification (exceeds job's time or other limits)");
  }
  return vetted;
}

}  // namespace allot::core
