#include "store/work_report.h"

#include <cmath>

#include "model/use/job_use.h"
#include "store/history_plan.h"
#include "store/usage.h"
#include "store/work_tally.h"

namespace allot::store {
namespace {

constexpr std::chrono::days kUsualWorkPeriod{7};

// How a report reads one kind of resource. These are in the order of WorkQuery::Resource.
struct WorkResource {
  const char* tres;
  std::uint64_t (*held)(const pb::Allocation&);
  std::optional<std::uint64_t> (model::JobUse::*figure)() const;
  double figure_in_one;  // How much of the figure makes one of the resource for a millisecond...
  bool is_peak;          // ...or, for a peak, throughout.
};

constexpr WorkResource kWorkResources[] = {
    {"cpu", [](const pb::Allocation& held) -> std::uint64_t { return model::total_cpus(held); },
     &model::JobUse::cpu_us, 1000, false},
    {"gres/gpu", model::total_gpus, &model::JobUse::gpu_busy_ms, 1, false},
    {"mem", model::total_memory_mib, &model::JobUse::memory_kib, 1024, true},
};

std::optional<pb::WorkReport::Part> loss_in(pb::JobState state) {
  switch (state) {
    case pb::FAILED:
    case pb::NODE_FAIL:
    case pb::BOOT_FAIL:
    case pb::OUT_OF_MEMORY: return pb::WorkReport::FAILED;
    case pb::TIMEOUT:
    case pb::DEADLINE: return pb::WorkReport::TIMED_OUT;
    case pb::PREEMPTED: return pb::WorkReport::PREEMPTED;
    default: return std::nullopt;
  }
}

// As against a limit, a licence or a hold, under which no free node would have helped.
bool is_for_room(const pb::Wait& wait) {
  using Reason = pb::Reason;
  constexpr std::array kForRoom{Reason::NONE,           Reason::RESOURCES,  Reason::PRIORITY,
                                Reason::NODES_RESERVED, Reason::NODES_DOWN, Reason::NODES_IN_MAINTENANCE};
  return std::ranges::count(kForRoom, wait.code()) > 0;
}

Period eligible_wait(const pb::JobRecord& job, Time now) {
  const Time until = job.has_start_ms() ? from_ms(job.start_ms())
                     : job.has_end_ms() ? from_ms(job.end_ms())
                                        : now;
  if (!job.has_eligible_ms()) return {until, until};
  return {std::min(from_ms(std::max(job.eligible_ms(), job.submit_ms())), until), until};
}

// Only how long a job waited for each reason is kept, so its wait for room is taken to have come last.
// Why a job still waits is not kept, so it counts only as far as its reasons reach.
Period wait_for_room(const pb::JobRecord& job, Time now) {
  const Period wait = eligible_wait(job, std::min(now, from_ms(job.waits_until_ms())));
  if (job.waits().empty() && (job.has_start_ms() || job.has_end_ms())) return wait;
  Duration for_room{};
  for (const pb::Wait& part : job.waits()) for_room += Duration{is_for_room(part) ? part.duration_ms() : 0};
  return wait & Period{wait.until - for_room, wait.until};
}

class WorkScan {
 public:
  WorkScan(sql::Database& history, const pb::WorkQuery& query, Time now)
      : history_(history),
        resource_(kWorkResources[query.resource()]),
        now_(now),
        period_{from_ms(query.from_ms()), from_ms(query.until_ms())},
        hours_{hour_of(period_.from), std::chrono::ceil<std::chrono::hours>(period_.until)},
        timeline_(period_, resource_.tres),
        tally_(query) {}

  Result<> fill(const std::vector<Era>& eras, pb::WorkReport& report) {
    ALLOT_ASSIGN(const std::vector<Booking> bookings, read_bookings(history_, period_));
    ALLOT_ASSIGN(const std::vector<pb::NodeEvent> events, read_node_events(history_, period_));
    for (const Era& era : eras) visit_era(timeline_, era, era.period & period_, bookings, events);
    ALLOT_TRY(read_attempts());
    ALLOT_ASSIGN(const Hourly purged, find_purged(eras.front().period.from));
    tally_.write(timeline_.divide(purged), report);
    return {};
  }

 private:
  enum Column : std::uint8_t { kKey, kAttemptNumber, kBody, kSubmission };

  Result<sql::Statement> prepare_sweep(std::string_view columns, std::string_view join,
                                       std::string_view order) {
    return history_.prepare(fmt::format(R"(
        SELECT a.job_key, a.attempt, {} FROM attempts AS a {} {}
        WHERE a.span = ? AND a.end_ms >= ? AND a.end_ms <= ? AND a.submit_ms < ?
        ORDER BY a.end_ms, a.job_key, a.attempt{})",
                                        columns, history_.indexed_by("by_time"), join, order),
                            sql::Reading::in_parts);
  }

  // The attempts and their steps come side by side, in the same order, so that no job costs a round trip.
  Result<> read_attempts() {
    constexpr std::string_view kOfSubmission = "LEFT JOIN submissions USING (submission_key)";
    constexpr std::string_view kOfSteps =
        "JOIN steps AS s ON s.job_key = a.job_key AND s.attempt = a.attempt";
    ALLOT_ASSIGN(sql::Statement select_attempts, prepare_sweep("a.record, submission", kOfSubmission, ""));
    ALLOT_ASSIGN(sql::Statement select_steps, prepare_sweep("s.record", kOfSteps, ", s.step"));
    ALLOT_ASSIGN(const HistoryPlan plan, HistoryPlan::make({}, {to_ms(hours_.from), to_ms(hours_.until)}));
    for (const Sweep& sweep : plan.sweeps()) {
      const std::array<sql::Value, 4> bounds{sweep.fixed[0], sweep.first, sweep.last, to_ms(hours_.until)};
      sql::Rows attempts = select_attempts.query(bounds);
      sql::Rows steps = select_steps.query(bounds);
      ALLOT_TRY(merge(attempts, steps));
    }
    return {};
  }

  Result<> merge(sql::Rows& attempts, sql::Rows& steps) {
    bool has_step = steps.next();
    const auto is_same = [&](Column column) { return steps.integer(column) == attempts.integer(column); };
    while (attempts.next()) {
      ALLOT_TRY(attempts.parse(kBody, job_));
      if (!submission_.has_key() || submission_.key() != job_.submission_key())
        ALLOT_TRY(attempts.parse(kSubmission, submission_));
      model::JobUse use(job_, submission_);
      for (; has_step && is_same(kKey) && is_same(kAttemptNumber); has_step = steps.next()) {
        ALLOT_TRY(steps.parse(kBody, step_));
        use.add(step_);
      }
      add_demand();
      if (job_.has_start_ms()) add_work(use);
    }
    ALLOT_TRY(steps.status());
    return attempts.status();
  }

  void add_demand() {
    const Period wait = wait_for_room(job_, now_) & period_;
    if (wait.empty() || !submission_.request().reservation().empty()) return;
    for (const pb::Tres& tres : submission_.sizing().tres()) {
      if (tres.name() == resource_.tres) timeline_.add_demand(wait, Work{tres.count()} * tasks_in(job_));
    }
  }

  void add_work(const model::JobUse& use) {
    const std::uint64_t count = resource_.held(job_.allocation());
    const Period life = time_at_work(job_, now_);
    const Period inside = life & period_;
    const bool starts_inside = life.from >= period_.from && life.from < period_.until;
    if (job_.has_end_ms()) ended_.add(life & hours_, static_cast<double>(count));
    if (count == 0 || (inside.empty() && !starts_inside)) return;
    timeline_.add_holding(inside, count, !job_.reservation().empty());

    AttemptWork work;
    const Work held = Work{count} * static_cast<Work>(inside.ms());
    const std::optional<std::uint64_t> figure = (use.*resource_.figure)();
    if (const auto loss = loss_in(job_.state())) {
      work.parts[*loss] = held;
    } else if (!figure) {
      work.parts[pb::WorkReport::UNKNOWN] = held;
    } else if (held > 0) {
      const double mean =
          static_cast<double>(*figure) / resource_.figure_in_one / (resource_.is_peak ? 1 : life.ms());
      work.parts[pb::WorkReport::USED] = std::min(static_cast<Work>(std::round(mean * inside.ms())), held);
      work.parts[pb::WorkReport::IDLE] = held - work.parts[pb::WorkReport::USED];
    }
    if (const Period wait = eligible_wait(job_, now_); starts_inside) work.wait = wait.until - wait.from;
    tally_.add(job_, submission_, work);
  }

  // The totals outlast a purge of the attempts. Of an hour that the period cuts, it gets its proportion.
  Result<Hourly> find_purged(Time first_known) {
    constexpr double kRounding = 1e-9;
    ALLOT_ASSIGN(sql::Statement select, history_.prepare(R"(
        SELECT hour_ms, sum(amount_ms) FROM hourly_load WHERE hour_ms >= ? AND hour_ms < ? AND tres = ?
        GROUP BY hour_ms)"));
    Hourly seen = ended_.by_hour();
    Hourly purged;
    sql::Rows rows =
        select.query({to_ms(hours_.from), to_ms(hours_.until), std::string_view(resource_.tres)});
    while (rows.next()) {
      const Time start = from_ms(rows.integer(0));
      const Period hour = Period{start, start + kOneHour} & Period{first_known, now_};
      const double missing = rows.real(1) - seen[start];
      if (missing > kRounding * rows.real(1) && !hour.empty())
        purged[start] = missing * (hour & period_).ms() / hour.ms();
    }
    ALLOT_TRY(rows.status());
    return purged;
  }

  sql::Database& history_;
  const WorkResource& resource_;
  Time now_;
  Period period_;
  Period hours_;  // The whole ones that the period touches.
  WorkTimeline timeline_;
  WorkTally tally_;
  HourlySums ended_;

  // The last of each that was read. Reusing them saves allocations, and an array's tasks share a submission.
  pb::JobRecord job_;
  pb::Submission submission_;
  pb::StepRecord step_;
};

}  // namespace

Result<pb::WorkReport> make_work_report(sql::Database& history, pb::WorkQuery query, Time now) {
  using std::chrono::seconds;
  now = std::chrono::ceil<seconds>(now);  // So that what has only just happened is in.
  const auto bounded = [](Time time, Time first, Time last) -> Time {
    return std::chrono::floor<seconds>(std::min(std::max(time, first), last));
  };
  const Time until = bounded(query.has_until_ms() ? from_ms(query.until_ms()) : now, Time{}, now);
  const Time wanted = query.has_from_ms() ? from_ms(query.from_ms()) : until - kUsualWorkPeriod;
  if (query.has_from_ms() && wanted >= until)
    return fail("the period must begin before it ends, and before now");
  ALLOT_ASSIGN(const std::vector<Era> eras, read_eras(history, {wanted, until}));
  query.set_from_ms(to_ms(bounded(wanted, eras.front().period.from, until)));
  query.set_until_ms(to_ms(until));

  pb::WorkReport report;
  ALLOT_TRY(WorkScan(history, query, now).fill(eras, report));
  query.clear_usage_visibility();
  query.clear_job_visibility();
  *report.mutable_query() = std::move(query);
  return report;
}

}  // namespace allot::store
