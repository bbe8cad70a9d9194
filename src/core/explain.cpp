// Answers `allot why`: picks the job that is meant, and gathers what is found about it.

#include "core/explain.h"

#include <algorithm>

#include "core/explain_nodes.h"
#include "core/fencing.h"
#include "core/license_requests.h"
#include "core/operations.h"
#include "core/privacy.h"
#include "core/selection.h"
#include "core/shapes.h"
#include "core/suggest.h"
#include "core/tracking.h"
#include "core/waits.h"

namespace allot::core {
namespace {

constexpr std::size_t kMostTasksSearched = 50'000;
constexpr int kMostProspects = 8;

// The first task that waits or, if none does, the last to have started. While any waits, the others are not
// decoded.
Selected representative(const State& state, std::vector<Selected> found) {
  const auto is_waiting = [&](const Selected& each) {
    return state.find_job(each.key)->entries.phase == Phase::waiting;
  };
  if (std::ranges::any_of(found, is_waiting)) std::erase_if(found, std::not_fn(is_waiting));
  return *std::ranges::min_element(found, {}, [&](const Selected& each) {
    const Job& job = *state.find_job(each.key);
    const bool waits = job.phase() == Phase::waiting;
    const std::int64_t task = each.tasks.empty() ? 0 : each.tasks.first();
    return std::tuple(!waits, -job.record().start_ms(), waits ? task : -task);
  });
}

void describe_job(const Inquiry& inquiry, const Job& job, std::uint32_t task, pb::Explanation& explanation) {
  State& state = inquiry.state;
  pb::JobPage page;
  pb::JobRecord& view = *page.add_jobs() = shown_record(with_waits_until_now(state, job));
  *view.mutable_reason() = current_reason(state, job);
  if (job.array != nullptr) {
    view.clear_array_tasks();
    view.set_array_task(task);
    pb::ArrayProgress& progress = *explanation.mutable_array();
    progress.set_size(job.array->size);
    progress.set_waiting(job.array->waiting);
    progress.set_running(job.array->holding);
    progress.set_throttle(job.array->record.throttle());
  }
  (*page.add_submissions() = job.submission->record()).mutable_request()->clear_invocation();
  if (const Time relents = insists_until(state, job); relents != Time{}) {  // As the site's limit leaves it.
    const auto wait = std::chrono::floor<std::chrono::seconds>(relents - from_ms(job.record().eligible_ms()));
    page.mutable_submissions(0)->mutable_request()->set_switch_wait_seconds(
        static_cast<std::uint32_t>(wait.count()));
  }
  annotate(state.settings(), inquiry.actor, page);
  *explanation.mutable_job() = std::move(view);
  *explanation.mutable_submission() = std::move(*page.mutable_submissions(0));
}

void mention_running_tasks(const Inquiry& inquiry, const Array& array, pb::Mentions& mentions) {
  mentions.set_count(array.holding);
  const int most = std::min(kMostMentioned, static_cast<int>(array.holding));
  std::size_t searched = 0;
  for (const auto& [task, key] : array.by_task) {
    const Job& member = *inquiry.state.find_job(key);
    if (member.entries.phase == Phase::holding) *mentions.add_first() = inquiry.mention(member);
    if (mentions.first_size() == most || ++searched == kMostTasksSearched) return;
  }
}

// A job that is kept from the scheduler is told only of what would stop it even then.
void add_prospects(const Inquiry& inquiry, const Job& job, const sched::Candidate& candidate,
                   pb::Explanation& explanation) {
  const State& state = inquiry.state;
  const bool has_any_way =
      std::ranges::any_of(candidate.shapes, [](const auto& shape) { return !shape->obstacle; });
  if (!is_ready(job) && has_any_way) return;
  std::set<const sched::Partition*> told;
  for (const auto& shape : candidate.shapes) {
    const sched::Partition& partition = shape->partition();
    if (shape->is_wish || (!shape->obstacle && !is_open_now(*shape, state.now))) continue;
    if (!told.insert(&partition).second || explanation.prospects_size() == kMostProspects) continue;
    pb::Prospect& prospect = *explanation.add_prospects();
    prospect.set_partition(partition.spec.name());
    prospect.set_node_count(static_cast<std::uint32_t>(partition.nodes.count()));
    const auto hindrance =
        shape->obstacle ? shape->obstacle->reason : state.scheduler->hindrance_to(candidate, *shape);
    if (hindrance && !hindrance->has_limit()) {
      *prospect.mutable_obstacle() = *hindrance;
      continue;
    }
    *prospect.mutable_sizing() = shape->sizing();
    prospect.set_time_limit_minutes(shape->least_minutes);
    prospect.set_priority(state.scheduler->priority_of(candidate.credentials, *shape));
    if (hindrance) {
      explain_limits(inquiry, job, shape->ask_of(candidate.credentials.party), hindrance->limit(), prospect);
      continue;
    }
    explain_resources(inquiry, job.request().resources(), candidate, *shape, prospect);
    explain_priority(inquiry, candidate, *shape, prospect);
  }
}

void add_awaited_reservation(const State& state, const sched::Candidate& candidate,
                             pb::Explanation& explanation) {
  for (const auto& shape : candidate.shapes) {
    const sched::Reservation* reservation = shape->lane->reservation;
    const sched::Interval* next = reservation == nullptr ? nullptr : reservation->current_or_next(state.now);
    if (next == nullptr || reservation->name != explanation.job().reason().subject()) continue;
    pb::Mention& mention = *explanation.mutable_reservation();
    mention.set_kind(pb::Mention::RESERVATION);
    mention.set_name(reservation->name);
    mention.set_from_ms(to_ms(next->from));
    if (next->until != kNever) mention.set_until_ms(to_ms(next->until));
  }
}

// Whether the reservation repeats, on nodes or licences that the shape could use, too often to let it run.
bool leaves_no_gap(const sched::Reservation& reservation, const sched::Shape& shape) {
  const std::vector<sched::Interval>& times = reservation.occurrences;
  if (shape.obstacle || times.size() < 2 || !reservation.shuts_out(shape.lane->reservation)) return false;
  const auto is_reserved = [&](const sched::LicenseNeed& need) {
    return std::ranges::count(reservation.licenses, need.license, &sched::LicenseNeed::license) > 0;
  };
  const bool competes = reservation.nodes.intersects(shape.demand().candidates) ||
                        std::ranges::any_of(shape.demand().license_choices, [&](const auto& choice) {
                          return std::ranges::any_of(choice, is_reserved);
                        });
  const auto leave_time = [&](const sched::Interval& one, const sched::Interval& next) {
    return next.from - one.until >= std::chrono::minutes{shape.least_minutes};
  };
  return competes && std::ranges::adjacent_find(times, leave_time) == times.end();
}

void add_gapless_reservations(const Inquiry& inquiry, const sched::Candidate& candidate,
                              pb::Explanation& explanation) {
  Claimants gapless;
  for (const sched::Reservation& each : inquiry.state.scheduler->timeline().reservations()) {
    if (std::ranges::any_of(candidate.shapes, [&](const auto& shape) { return leaves_no_gap(each, *shape); }))
      gapless.add({{nullptr, &each, {each.occurrences[0].from, kNever}}});
  }
  if (!gapless.empty()) *explanation.mutable_ending() = gapless.mentions(inquiry);
}

// Nodes go with a start that can be expected. Without them it is only the earliest, since jobs ahead that
// have no planned start may yet take the place.
void add_start(const Inquiry& inquiry, const sched::Candidate& candidate, pb::Explanation& explanation) {
  sched::Scheduler& scheduler = *inquiry.state.scheduler;
  const auto forecast = scheduler.expected_start(candidate);
  if (!forecast || forecast->start == kNever)
    return add_gapless_reservations(inquiry, candidate, explanation);
  const sched::Ticket ticket = scheduler.ticket_of(candidate, *forecast->shape);
  const bool is_expected =
      scheduler.planned_start(candidate) || scheduler.jobs_ahead(*forecast->shape, ticket, 0, 0).count == 0;
  if (!is_expected && forecast->start <= inquiry.state.now + sched::kInstant) return;
  pb::JobRecord& view = *explanation.mutable_job();
  view.set_expected_start_ms(to_ms(forecast->start));
  if (is_expected) {
    view.set_planned_nodes(may_see_nodes(inquiry.state, inquiry.actor)
                               ? sched::node_list(forecast->placement, scheduler.inventory())
                               : "");
  }
  Claimants ending;
  ending.add(sched::last_to_leave(scheduler.search_for(*forecast->shape, ticket),
                                  {forecast->start, forecast->placement}));
  if (!ending.empty()) *explanation.mutable_ending() = ending.mentions(inquiry);
}

// A search, like a suggestion, would leave out the other components.
void add_planned_start(const Inquiry& inquiry, const Job& job, pb::Explanation& explanation) {
  const auto forecast =
      job.entries.queued ? inquiry.state.scheduler->planned_start(*job.entries.queued) : std::nullopt;
  if (forecast) explanation.mutable_job()->set_expected_start_ms(to_ms(forecast->start));
}

void explain_wait(const Inquiry& inquiry, const Waiter& waiter, pb::Explanation& explanation) {
  const Job& job = waiter.job;
  const sched::Candidate candidate = waiter.candidate(inquiry.state, job.submission->record());
  const pb::Reason::Code code = explanation.job().reason().code();
  explain_dependencies(inquiry, job, explanation);
  explain_fences(inquiry.state, inquiry.actor, job, explanation);
  explain_stale_licenses(inquiry.state, job.request().resources(), explanation);
  if (code == pb::Reason::ARRAY_TASK_LIMIT)
    mention_running_tasks(inquiry, *job.array, *explanation.mutable_ending());
  if (code == pb::Reason::RESERVATION) add_awaited_reservation(inquiry.state, candidate, explanation);
  if (code == pb::Reason::HET_JOB) return;
  add_prospects(inquiry, job, candidate, explanation);
  if (job.record().has_het_id()) return add_planned_start(inquiry, job, explanation);
  if (is_ready(job) && !inquiry.state.scheduler->is_held_by_limits(candidate)) {
    add_start(inquiry, candidate, explanation);
  } else if (const auto freed = end_of_limits(explanation)) {
    explanation.mutable_job()->set_expected_start_ms(to_ms(*freed));
  }
  if (!explanation.fences().empty()) return;  // No change to its request would start it.
  for (pb::Suggestion& suggestion : suggest(inquiry, waiter))
    *explanation.add_suggestions() = std::move(suggestion);
}

}  // namespace

sched::Candidate Waiter::candidate(State& state, const pb::Submission& submission) const {
  sched::Candidate candidate = candidate_for(state, job, submission);
  if (!is_first_task()) {  // It would be split off under a new key, behind the tasks before it.
    candidate.credentials.job = JobKey{UINT64_MAX};
    candidate.credentials.task = task;
  }
  return candidate;
}

bool is_open_now(const sched::Shape& shape, Time now) {
  const sched::Lane& lane = *shape.lane;
  if (shape.obstacle) return false;
  if (lane.reservation == nullptr) return lane.reservation_name.empty();
  return sched::View{.reservation = lane.reservation}.opening(now) == now;
}

Result<pb::Explanation> explain(State& state, const Actor& actor, const pb::WhyQuery& query) {
  const Inquiry inquiry{state, actor};
  pb::Explanation explanation;
  if (!query.has_job()) {
    ALLOT_ASSIGN(*explanation.mutable_idleness(), explain_idleness(inquiry));
    return explanation;
  }
  ALLOT_ASSIGN(std::vector<Selected> found, select(state, query.job(), {}, kMostTasksSearched));
  if (found.empty() || !may_see(state, actor, *state.find_job(found[0].key)))
    return fail(Fault::invalid_job_id);
  const Selected chosen = representative(state, std::move(found));
  const Job& job = *state.find_job(chosen.key);
  const std::uint32_t task = chosen.tasks.empty() ? 0 : chosen.tasks.first();
  describe_job(inquiry, job, task, explanation);
  if (job.phase() == Phase::waiting) explain_wait(inquiry, {job, task}, explanation);
  return explanation;
}

}  // namespace allot::core
