#include "core/vetting.h"

#include <algorithm>
#include <csignal>

#include "base/limits.h"
#include "base/text.h"
#include "core/license_requests.h"
#include "core/limits.h"
#include "core/mail.h"
#include "core/party_choice.h"
#include "core/reserved_jobs.h"
#include "core/shapes.h"
#include "sched/shares/billing.h"

namespace allot::core {
namespace {

constexpr std::int64_t kLatestTimeMs = 253'402'300'799'000;  // The end of the year 9999.

// The groups of a coordinator or an operator neither admit another's job nor shut it out.
bool is_closed_to_owner(const pb::Partition& partition, const Actor& actor,
                        const pb::Submission& submission) {
  if (Uid{submission.uid()} == actor.caller.uid) return is_closed_to(partition, actor);
  Caller owner{.groups = {submission.other_groups().begin(), submission.other_groups().end()}};
  owner.groups.push_back(submission.group());
  return is_closed_to(partition, {owner, actor.standing});
}

Result<> check_entry(const State& state, const Actor& actor, const pb::Submission& submission,
                     const pb::Partition& partition, bool is_party_checked) {
  const Uid owner{submission.uid()};
  const std::string& name = partition.name();
  if (partition.state() == pb::Partition::DRAIN || partition.state() == pb::Partition::INACTIVE) {
    return fail_because(Fault::partition_unavailable, name);
  }
  if (partition.root_only() && !actor.may(Operation::enter_any_partition)) {
    return fail(Fault::access_denied, "partition {} is RootOnly", name);
  }
  if (owner == kRoot && (partition.has_disable_root_jobs() ? partition.disable_root_jobs()
                                                           : state.settings().disable_root_jobs)) {
    return fail(Fault::invalid_user, "DisableRootJobs is set for partition {}", name);
  }
  if (is_closed_to_owner(partition, actor, submission)) {
    return fail(Fault::partition_group_denied, "{} is for {}", name, join(partition.allow_groups()));
  }
  if (!is_party_checked) ALLOT_TRY(check_party_in(state, submission, partition));
  return check_reserved_entry(state, owner, submission.request(), partition);
}

// The job's shape in a partition that it may enter.
Result<std::shared_ptr<sched::Shape>> enter_partition(State& state, const Application& application,
                                                      const pb::Submission& submission,
                                                      const pb::Partition& partition) {
  const sched::Reading reading = read_as(state, submission);
  auto shape = state.scheduler->shape_for(submission.request(), partition.name(), {}, reading);
  if (!state.settings().accounts.enforce.limits) return shape;
  const auto limit =
      state.quotas.refusal_of(shape->ask_of(reading.party), application.tasks, application.enrolment);
  if (limit) return refuse_for(*limit);
  return shape;
}

pb::Sizing billed_sizing(const State& state, const sched::Shape& shape) {
  pb::Sizing sizing = shape.sizing();
  const pb::Partition& partition = shape.partition().spec;
  if (partition.billing_weights().empty()) return sizing;
  model::TresTotals totals;
  for (const pb::Tres& tres : sizing.tres()) totals[tres.name()] = tres.count();
  const double billing = sched::billing_of(totals, partition, state.settings().shares.billing);
  for (pb::Tres& tres : *sizing.mutable_tres()) {
    if (tres.name() == "billing") tres.set_count(static_cast<std::uint64_t>(billing));
  }
  return sizing;
}

void take_partition_of_reservation(const State& state, pb::JobRequest& request) {
  if (request.reservation().empty()) return;
  for (const std::string_view name : split_list(request.reservation())) {
    const Reservation* reservation = state.find_reservation(name);
    if (reservation != nullptr && request.partitions().empty())
      request.set_partitions(reservation->record.partition());
  }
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
  if (partition.allow_groups().empty() || actor.may(Operation::enter_any_partition)) return false;
  return std::ranges::find_first_of(partition.allow_groups(), actor.caller.groups) ==
         partition.allow_groups().end();
}

Result<Vetted> vet(State& state, const Actor& actor, const Application& application,
                   pb::Submission& submission) {
  pb::JobRequest& request = *submission.mutable_request();
  if (request.has_time_limit_minutes() && request.time_limit_minutes() == 0)
    request.set_time_limit_minutes(kUnlimited);
  take_partition_of_reservation(state, request);
  ALLOT_TRY(qualify_licenses(state, request));
  ALLOT_ASSIGN(const auto partitions, requested_partitions(state, request));
  const bool is_settled = partitions.size() == 1 && settle_party_at_once(state, submission, *partitions[0]);
  if (!is_settled) ALLOT_TRY(settle_party(state, submission, partitions));
  ALLOT_TRY(vet_reservations(state, submission, request));
  const model::PartitionEnforcement enforcement = state.settings().enforce_partition_limits;
  Vetted vetted;
  std::vector<std::string> names;
  for (const pb::Partition* partition : partitions) {
    auto entry = check_entry(state, actor, submission, *partition, is_settled).and_then([&] {
      return enter_partition(state, application, submission, *partition);
    });
    if (!entry) {
      const bool was_last_hope = names.empty() && partition == partitions.back();
      if (was_last_hope || enforcement == model::PartitionEnforcement::all) return Failed(entry.error());
      vetted.warnings.push_back(
          fmt::format("partition {} is left out: {}", partition->name(), entry.error().message));
      continue;
    }
    names.push_back(partition->name());
    vetted.shapes.push_back(std::move(*entry));
  }
  request.set_partitions(join(names));
  const auto fits = check_obstacles(vetted.shapes, enforcement).and_then([&] {
    return check_reserved_room(state, request, vetted.shapes);
  });
  if (!fits) {
    if (!application.is_held || fits.error().fault != Fault::node_config_unavailable)
      return Failed(fits.error());
    vetted.warnings.push_back("the job cannot run until it is changed: " + fits.error().message);
  }
  if (vetted.shapes.size() > 1) std::ranges::stable_sort(vetted.shapes, std::greater{}, likelihood);
  ALLOT_TRY(check_license_shares(state, vetted.shapes[0]->demand()));
  if (!request.resources().prefer().empty()) {
    const auto wish = state.scheduler->shape_for(request, names[0], {}, {.takes_preference = true});
    if (wish->obstacle && wish->obstacle->refusal.fault == Fault::invalid_feature)
      return Failed(wish->obstacle->refusal);
  }
  if (request.time_min_minutes() > vetted.shapes[0]->time_limit_minutes) {
    return fail("Invalid time-min specification (exceeds job's time or other limits)");
  }
  *submission.mutable_sizing() = billed_sizing(state, *vetted.shapes[0]);
  return vetted;
}

}  // namespace allot::core
