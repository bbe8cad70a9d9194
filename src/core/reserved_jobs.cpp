#include "core/reserved_jobs.h"

#include "base/text.h"
#include "core/party_choice.h"
#include "core/tracking.h"
#include "model/make_reason.h"
#include "model/reservation.h"

namespace allot::core {
namespace {

constexpr std::size_t kMostNamedReservations = 64;

bool has_every_reservation(const State& state, Uid owner) {
  return std::ranges::count(state.site.administrators, owner) > 0;
}

bool takes_account(const State& state, const pb::Reservation& record, const std::string& account) {
  if (record.accounts().empty()) return true;
  std::vector<std::string> lineage{to_lower(account)};
  const pb::Association* place = state.registry.find_association(state.cluster(), lineage[0]);
  while (place != nullptr && (place = state.registry.parent_of(*place)) != nullptr)
    lineage.push_back(place->account());
  return model::takes_account(record, lineage);
}

bool takes_request(const State& state, const pb::Reservation& record, const pb::JobRequest& request) {
  return takes_account(state, record, request.account()) && model::takes_qos(record, request);
}

bool is_open_to(const State& state, std::string_view name, const pb::Submission& submission) {
  const Reservation* reservation = state.find_reservation(name);
  return reservation != nullptr && admits_job(state, reservation->record, submission);
}

std::vector<std::string_view> indexed_reservations(const Job& job) {
  const std::string& list =
      job.entries.phase == Phase::waiting ? job.request().reservation() : job.record().reservation();
  if (list.empty() || job.record().has_reservation_cutoff_ms()) return {};
  return split_list(list);
}

void note_use(State& state, std::string_view name) {
  const Reservation* reservation = state.find_reservation(name);
  if (reservation != nullptr &&
      model::has_any_flag(reservation->record, pb::Reservation::PURGE_COMP | pb::Reservation::REPLACE)) {
    state.follow_ups.reservations.emplace(name);
  }
}

}  // namespace

pb::Submission submitter_for(const Caller& caller) {
  pb::Submission submitter;
  submitter.set_uid(raw(caller.uid));
  submitter.set_gid(raw(caller.gid));
  submitter.set_user(caller.user);
  submitter.set_group(caller.group);
  for (const std::string& group : caller.groups) {
    if (group != caller.group) submitter.add_other_groups(group);
  }
  return submitter;
}

bool admits_job(const State& state, const pb::Reservation& record, const pb::Submission& submission) {
  if (model::has_any_flag(record, pb::Reservation::TIME_FLOAT)) return false;
  if (has_every_reservation(state, Uid{submission.uid()})) return true;
  return model::takes_user(record, submission) && takes_request(state, record, submission.request()) &&
         std::ranges::any_of(split_list(submission.request().partitions()), [&](std::string_view partition) {
           return model::takes_partition(record, partition);
         });
}

bool is_member_of(const State& state, const pb::Reservation& record, const Caller& caller) {
  if (!model::takes_user(record, submitter_for(caller))) return false;
  if (record.accounts().empty() || !record.groups().empty()) return true;
  if (!record.users().empty() && !record.users(0).starts_with('-')) return true;
  return std::ranges::any_of(
      associations_here(state, registered_name(state, caller.user)),
      [&](const pb::Association* each) { return takes_account(state, record, each->account()); });
}

Result<> vet_reservations(const State& state, const pb::Submission& submitter, pb::JobRequest& request) {
  if (request.reservation().empty()) return {};
  std::vector<std::string_view> names;
  for (const std::string_view name : split_list(request.reservation())) {
    const Reservation* reservation = state.find_reservation(name);
    if (reservation == nullptr)
      return fail(Fault::invalid_reservation, "there is no reservation \"{:.60}\"", name);
    const pb::Reservation& record = reservation->record;
    if (model::has_any_flag(record, pb::Reservation::TIME_FLOAT))
      return fail(Fault::reservation_denied, "{} has a floating start, and takes no jobs", name);
    if (!has_every_reservation(state, Uid{submitter.uid()})) {
      if (!model::takes_user(record, submitter))
        return fail(Fault::reservation_denied, "{} is not for user {}", name, submitter.user());
      if (!takes_request(state, record, request))
        return fail(Fault::reservation_denied, "{} is not for the job's account or QOS", name);
    }
    if (std::ranges::count(names, name) == 0) names.push_back(name);
    if (names.size() > kMostNamedReservations)
      return fail(Fault::too_large, "a job may name {} reservations", kMostNamedReservations);
  }
  request.set_reservation(join(names));
  return {};
}

bool may_use_in(const State& state, std::string_view name, Uid owner, std::string_view partition) {
  return name.empty() || model::takes_partition(state.find_reservation(name)->record, partition) ||
         has_every_reservation(state, owner);
}

Result<> check_reserved_entry(const State& state, Uid owner, const pb::JobRequest& request,
                              const pb::Partition& partition) {
  if (request.reservation().empty()) {
    if (!partition.requires_reservation()) return {};
    return fail(Fault::access_denied, "partition {} takes only jobs that name a reservation",
                partition.name());
  }
  const auto takes_it = [&](std::string_view name) {
    return may_use_in(state, name, owner, partition.name());
  };
  if (std::ranges::any_of(split_list(request.reservation()), takes_it)) return {};
  return fail(Fault::reservation_denied, "{} is not for partition {}", request.reservation(),
              partition.name());
}

Result<> check_reserved_room(const State& state, const pb::JobRequest& request, const Shapes& shapes) {
  if (request.reservation().empty()) return {};
  for (const std::string_view name : split_list(request.reservation())) {
    const Reservation& reservation = *state.find_reservation(name);
    const sched::Reservation whole_nodes{.nodes = reservation.held.nodes,
                                         .any_nodes = reservation.held.any_nodes};
    const auto might_fit = [&](const auto& shape) {
      return shape->obstacle || whole_nodes.can_hold(shape->demand(), state.scheduler->inventory());
    };
    if (!reservation.is_active || std::ranges::any_of(shapes, might_fit)) return {};
  }
  return fail(Fault::node_config_unavailable, "the nodes of reservation {} in partition {} cannot hold it",
              request.reservation(), request.partitions());
}

Result<> vet_move(const State& state, const Actor& actor, const Job& job, pb::Submission& revision) {
  if (!job.record().reservation().empty()) ALLOT_TRY(actor.require(Operation::overrule_job));
  ALLOT_TRY(vet_reservations(state, revision, *revision.mutable_request()));
  const std::string& name = revision.request().reservation();
  if (name.empty()) return {};
  const Reservation* reservation = state.find_reservation(name);
  if (reservation == nullptr || !reservation->is_active)
    return fail(Fault::invalid_reservation,
                "a started job can enter only one reservation, and an active one");
  if (may_use_in(state, name, job.owner(), job.record().partition())) return {};
  return fail(Fault::reservation_denied, "{} is not for partition {}", name, job.record().partition());
}

std::vector<std::string> reservations_for(const State& state, const pb::Submission& submission) {
  std::vector<std::string> names;
  if (submission.request().reservation().empty()) {
    for (const Reservation* magnet : state.magnets) {
      if (admits_job(state, magnet->record, submission)) names.push_back(magnet->name());
    }
    names.emplace_back();
    return names;
  }
  for (const std::string_view name : split_list(submission.request().reservation())) {
    if (is_open_to(state, name, submission)) names.emplace_back(name);
  }
  return names;
}

void enter_reservations(State& state, const Job& job) {
  for (const std::string_view name : indexed_reservations(job)) {
    state.reservation_jobs[std::string(name)].insert(job.key());
    note_use(state, name);
    if (job.entries.phase == Phase::waiting && !is_open_to(state, name, job.submission->record()))
      state.follow_ups.shut_out.insert(job.key());
  }
}

void leave_reservations(State& state, const Job& job) {
  for (const std::string_view name : indexed_reservations(job)) {
    const auto jobs = state.reservation_jobs.find(name);
    jobs->second.erase(job.key());
    if (jobs->second.empty()) state.reservation_jobs.erase(jobs);
    note_use(state, name);
  }
}

std::vector<Job*> jobs_of_reservation(const State& state, const std::string& name) {
  std::vector<Job*> jobs;
  if (const auto keys = state.reservation_jobs.find(name); keys != state.reservation_jobs.end()) {
    for (const JobKey key : keys->second) jobs.push_back(state.find_job(key));
  }
  return jobs;
}

void set_started_jobs_adrift(State& state, const pb::Reservation& record) {
  const std::uint32_t overrun = state.settings().reservation_overrun_minutes;
  const bool is_lenient = overrun == kUnlimited || model::has_any_flag(record, pb::Reservation::FLEX);
  const Time cutoff = std::min(state.now, from_ms(record.end_ms())) + std::chrono::minutes{overrun};
  for (Job* job : jobs_of_reservation(state, record.name())) {
    if (job->phase() != Phase::holding) continue;
    const bool runs_on = is_lenient || job->request().reservation().empty();
    edit(state, *job, [&](pb::JobRecord& changed) {
      changed.set_reservation_cutoff_ms(to_ms(runs_on ? kNever : cutoff));
    });
  }
}

void drop_lapsed_reservations(State& state, Job& job, bool hold) {
  if (job.phase() != Phase::waiting) return;
  std::vector<std::string_view> open;
  std::vector<std::string_view> lapsed;
  for (const std::string_view name : split_list(job.request().reservation()))
    (is_open_to(state, name, job.submission->record()) ? open : lapsed).push_back(name);
  if (lapsed.empty()) return;
  pb::Submission revision = job.submission->record();
  revision.mutable_request()->set_reservation(join(open));
  edit(state, job, [&](pb::JobRecord& record) {
    if (hold && open.empty() && record.hold() == pb::NOT_HELD) {
      record.set_hold(pb::HOLD_RESERVATION_GONE);
      *record.mutable_reason() = model::make_reason(pb::Reason::RESERVATION_DELETED, join(lapsed));
    }
    attach(state, job, add_submission(state, std::move(revision)));
  });
}

}  // namespace allot::core
