// Creates, updates, skips or deletes a reservation, and returns its name.

#include "base/limits.h"
#include "core/occurrences.h"
#include "core/operations.h"
#include "core/reservations.h"
#include "core/reserved_jobs.h"
#include "core/reserved_nodes.h"

namespace allot::core {
namespace {

constexpr std::size_t kMostReservations = 1000;
constexpr std::chrono::minutes kToleratedLateness{10};  // For slow typing and unequal clocks.
constexpr std::chrono::years kFarthestReach{100};

Failed refuse_time(std::string_view why) { return fail("Invalid time specified: {}", why); }

// Typed times are kept to the second, as they are shown.
Result<Time> typed_time(const State& state, std::int64_t ms) {
  if (ms < 0 || ms > to_ms(state.now + kFarthestReach)) return refuse_time("it is too far off");
  return Time{whole_seconds(from_ms(ms))};
}

Result<> settle_start(const State& state, const pb::ReservationChange& change, const Reservation* before,
                      pb::Reservation& record) {
  if (!change.has_start_ms()) return before == nullptr ? fail("A start time must be given") : Result<>();
  ALLOT_ASSIGN(const Time start, typed_time(state, change.start_ms()));
  if (before != nullptr && to_ms(start) == record.start_ms()) return {};
  if (before != nullptr && before->is_active) return fail("Reservation already started");
  if (start < state.now - kToleratedLateness && !model::has_any_flag(record, pb::Reservation::FORCE_START))
    return refuse_time("the start has passed");
  record.set_end_ms(record.end_ms() + to_ms(start) - record.start_ms());
  record.set_start_ms(to_ms(start));
  record.set_anchor_ms(to_ms(model::has_any_flag(record, pb::Reservation::TIME_FLOAT) ? state.now : start));
  return {};
}

Result<> settle_end(const State& state, const pb::ReservationChange& change, bool is_new,
                    model::ReservationDraft& draft) {
  pb::Reservation& record = draft.record;
  if (is_new && !change.has_end_ms() && !draft.duration) return fail("An end time or duration must be given");
  const Time start = from_ms(record.start_ms());
  Time end = draft.duration ? start + *draft.duration : from_ms(record.end_ms());
  if (change.has_end_ms()) {
    ALLOT_ASSIGN(const Time typed, typed_time(state, change.end_ms()));
    if (draft.duration && std::chrono::abs(typed - end) >= std::chrono::minutes{1})
      return refuse_time("EndTime and Duration disagree");
    end = typed;
  }
  end += draft.extension;
  if (change.has_end_ms() || draft.duration) record.set_has_fixed_end(change.has_end_ms());
  if (end < start || (is_new && end == start)) return refuse_time("Start time cannot be after end time");
  if (end > state.now + kFarthestReach) return refuse_time("it is too far off");
  record.set_end_ms(to_ms(end));
  return {};
}

Result<> settle_repeats(const State& state, const Reservation* before, pb::Reservation& record) {
  const bool repeats = model::has_any_flag(record, model::kRepeatFlags);
  const std::uint32_t changed = before != nullptr ? before->record.flags() ^ record.flags() : 0;
  if ((changed & pb::Reservation::TIME_FLOAT) != 0) return fail("TIME_FLOAT cannot be added or removed");
  if (repeats && model::has_any_flag(record, pb::Reservation::TIME_FLOAT))
    return fail(Fault::not_supported, "a floating reservation cannot repeat");
  if (!repeats && before == nullptr && model::has_any_flag(record, pb::Reservation::FORCE_START))
    return fail("FORCE_START is only for a reservation that repeats");
  const Duration length{record.end_ms() - record.start_ms()};
  if (repeats && (length > repeat_period(record) || length == Duration::zero()))
    return refuse_time("an occurrence must end after it starts, and by the time that the next does");
  if ((changed & model::kRepeatFlags) != 0) record.set_anchor_ms(record.start_ms());
  if (before != nullptr || from_ms(record.end_ms()) > state.now) return {};
  const auto next = occurrence_after(state, record, state.now);
  if (!next) return refuse_time("the end has passed");
  record.set_start_ms(to_ms(next->from));
  record.set_end_ms(to_ms(next->until));
  return {};
}

// Unless associations are enforced, a job may name an account that the registry lacks, and so may this.
Result<> check_added_accounts(const State& state, const pb::Reservation& old, const pb::Reservation& record) {
  if (!state.settings().accounts.enforce.associations) return {};
  for (const std::string& entry : record.accounts()) {
    const std::string name = to_lower(std::string_view(entry).substr(entry.starts_with('-') ? 1 : 0));
    if (std::ranges::count(old.accounts(), entry) == 0 &&
        state.registry.find_association(state.cluster(), name) == nullptr)
      return fail(Fault::invalid_account, "there is no account \"{:.60}\"", name);
  }
  return {};
}

Result<> settle_access(const State& state, const Reservation* before, pb::Reservation& record) {
  if (!record.users().empty() && !record.groups().empty())
    return fail("Users and Groups are mutually exclusive: a reservation has one or the other, but not both");
  if (record.users().empty() && record.groups().empty() && record.accounts().empty() &&
      record.qos().empty() && record.allowed_partitions().empty()) {
    return fail(
        "Reservation request lacks users, groups or accounts, and has no QOS or AllowedPartitions either");
  }
  const pb::Reservation& old = before != nullptr ? before->record : pb::Reservation::default_instance();
  ALLOT_TRY(check_added_accounts(state, old, record));
  const auto check_partition = [&](std::string_view name) -> Result<> {
    if (state.scheduler->find_partition(name) != nullptr) return {};
    return fail(Fault::invalid_partition, "there is no partition \"{:.60}\"", name);
  };
  for (const std::string& entry : record.allowed_partitions()) {
    if (std::ranges::count(old.allowed_partitions(), entry) > 0) continue;
    ALLOT_TRY(check_partition(std::string_view(entry).substr(entry.starts_with('-') ? 1 : 0)));
    if (before == nullptr && record.partition().empty() && !entry.starts_with('-'))
      record.set_partition(entry);
  }
  return record.partition() == old.partition() ? Result<>() : check_partition(record.partition());
}

// The first name that it lists, and the next free number.
std::pair<std::string, std::uint64_t> invent_name(const State& state, const pb::Reservation& record) {
  std::string stem = "resv";
  for (const auto* list : {&record.groups(), &record.users(), &record.accounts()}) {
    if (!list->empty()) stem = list->Get(0).substr(list->Get(0).starts_with('-') ? 1 : 0);
  }
  for (std::uint64_t number = state.counters.reservations() + 1;; ++number) {
    std::string name = fmt::format("{}_{}", stem, number);
    if (!state.reservations.contains(name)) return {std::move(name), number};
  }
}

Result<> check_new_reservation(const State& state, const std::string& name) {
  if (state.reservations.contains(name)) return fail_because(Fault::reservation_exists, name);
  const auto is_awkward = [](unsigned char letter) { return letter == ',' || letter <= ' '; };
  if (name.size() > limits::kTextBytes || std::ranges::any_of(name, is_awkward))
    return fail(Fault::invalid_reservation, "\"{:.60}\" cannot be a reservation's name", name);
  if (state.reservations.size() >= kMostReservations)
    return fail(Fault::too_large, "there may be {} reservations", kMostReservations);
  return {};
}

Result<std::string> settle_and_put(State& state, const pb::ReservationChange& change,
                                   const Reservation* before, model::ReservationDraft draft) {
  pb::Reservation& record = draft.record;
  ALLOT_TRY(settle_start(state, change, before, record));
  ALLOT_TRY(settle_end(state, change, before == nullptr, draft));
  ALLOT_TRY(settle_repeats(state, before, record));
  ALLOT_TRY(settle_access(state, before, record));
  std::uint64_t number = state.counters.reservations();
  if (record.name().empty()) std::tie(*record.mutable_name(), number) = invent_name(state, record);
  if (before == nullptr) ALLOT_TRY(check_new_reservation(state, record.name()));
  ALLOT_TRY(settle_resources(state, draft, before));

  if (before == nullptr) {
    state.counters.set_reservations(number);
    record.set_key(state.new_key());
  }
  std::string name = record.name();
  put_reservation(state, std::move(record));
  return name;
}

Result<> check_right_to_end(const State& state, const Actor& actor, const pb::Reservation& record) {
  const bool is_offered =
      state.settings().users_delete_reservations || model::has_any_flag(record, pb::Reservation::USER_DELETE);
  const bool is_member = is_member_of(state, record, actor.caller);
  return actor.require_to_update(Operation::end_reservation,
                                 is_offered && is_member ? Ownership::own : Ownership::other);
}

Result<> check_no_jobs(const State& state, const std::string& name, bool waiting_ones_count) {
  for (const Job* job : jobs_of_reservation(state, name)) {
    if (job->is_underway() || (waiting_ones_count && job->phase() == Phase::waiting))
      return fail(Fault::reservation_in_use, "job {} is in it", model::job_label(job->record()));
  }
  return {};
}

Result<> skip_occurrence(State& state, const pb::ReservationChange& change, const Reservation* reservation) {
  if (reservation == nullptr || change.settings_size() > 1 || change.has_start_ms() || change.has_end_ms())
    return fail("Skip is for an update that changes nothing else");
  if (!model::has_any_flag(reservation->record, model::kRepeatFlags))
    return fail("Reservation given is not skipable: it does not repeat, so delete it instead");
  ALLOT_TRY(check_no_jobs(state, change.name(), false));
  end_occurrence(state, change.name());
  return {};
}

}  // namespace

Result<std::string> change_reservation(State& state, const Actor& actor,
                                       const pb::ReservationChange& change) {
  const bool is_new = change.verb() == pb::PartitionChange::CREATE;
  const Reservation* before = is_new ? nullptr : state.find_reservation(change.name());
  if (!is_new && before == nullptr)
    return fail(Fault::invalid_reservation, "there is no reservation \"{:.60}\"", change.name());
  ALLOT_TRY(is_new ? actor.require_to_update(Operation::manage_reservations)
                   : check_right_to_end(state, actor, before->record));
  if (change.verb() == pb::PartitionChange::DELETE) {
    ALLOT_TRY(check_no_jobs(state, change.name(), true));
    remove_reservation(state, change.name());
    return change.name();
  }

  model::ReservationDraft draft{is_new ? pb::Reservation{} : before->record};
  draft.record.set_name(change.name());
  for (const pb::Setting& setting : change.settings()) ALLOT_TRY(model::edit_reservation(draft, setting));
  if (draft.skip) return skip_occurrence(state, change, before).map([&] { return change.name(); });
  ALLOT_TRY(actor.require_to_update(Operation::manage_reservations));
  return settle_and_put(state, change, before, std::move(draft));
}

}  // namespace allot::core
