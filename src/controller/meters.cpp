#include "controller/meters.h"

#include <sys/time.h>

#include "diagnostics.pb.h"

namespace allot::controller {
namespace {

constexpr std::size_t kMostUsersMetered = 20'000;

Nanos time_thousand_clock_reads() {
  const Nanos start = monotonic_now();
  timeval ignored{};
  for (int i = 0; i < 1000; ++i) gettimeofday(&ignored, nullptr);
  return monotonic_now() - start;
}

pb::Distribution summarise(const Histogram& histogram) {
  pb::Distribution out;
  out.set_count(histogram.count());
  out.set_total(histogram.total());
  out.set_last(histogram.last());
  out.set_median(histogram.percentile(50));
  out.set_p90(histogram.percentile(90));
  out.set_p99(histogram.percentile(99));
  out.set_most(histogram.most());
  return out;
}

}  // namespace

Meters::Meters(net::EventLoop& loop)
    : loop_(loop), period_{.since = wall_clock()}, thousand_clock_reads_(time_thousand_clock_reads()) {}

Meters::OfUser* Meters::entry_for(const pb::User& user) {
  const Uid uid{user.uid()};
  if (const auto found = period_.users.find(uid); found != period_.users.end()) return &found->second;
  if (period_.users.size() >= kMostUsersMetered) return nullptr;
  return &(period_.users[uid] = {.name = user.name()});
}

void Meters::turned_away(const pb::User& user) {
  ++period_.turned_away;
  if (OfUser* entry = entry_for(user)) ++entry->turned_away;
}

void Meters::served(Kind kind, const pb::User& user, Nanos waited, Nanos took) {
  OfKind& of_kind = period_.kinds[kind];
  ++of_kind.count;
  of_kind.service += took;
  if (OfUser* entry = entry_for(user)) {
    ++entry->count;
    entry->service += took;
    entry->waited += waited;
  }
}

void Meters::sliced(Nanos took) {
  period_.slices.add(took.count());
  time_the_loop(monotonic_now() - took);
}

void Meters::committed(Nanos took, std::size_t bytes) {
  period_.commits.add(took.count());
  period_.commit_bytes.add(bytes);
}

void Meters::time_the_loop(Nanos start) {
  if (std::exchange(is_timing_loop_, true)) return;
  loop_.post([this, start] {
    is_timing_loop_ = false;
    period_.loop_turns.add((monotonic_now() - start).count());
  });
}

void Meters::reset(const core::Tally& tally) { period_ = {.since = wall_clock(), .before = tally}; }

void Meters::report_core(const core::Tally& tally, pb::Diagnostics& out) const {
  const core::Tally& before = period_.before;
  pb::Diagnostics::Jobs& jobs = *out.mutable_jobs();
  jobs.set_submitted(tally.submitted - before.submitted);
  jobs.set_started(tally.started - before.started);
  jobs.set_completed(tally.completed - before.completed);
  jobs.set_cancelled(tally.cancelled - before.cancelled);
  jobs.set_failed(tally.failed - before.failed);
  jobs.set_waiting(tally.waiting);
  jobs.set_running(tally.running);
  jobs.set_backfilled(tally.backfilled - before.backfilled);
  jobs.set_ever_backfilled(tally.backfilled);

  pb::Diagnostics::Scheduler& scheduler = *out.mutable_scheduler();
  *scheduler.mutable_slice_ns() = summarise(period_.slices);
  scheduler.set_walks(tally.walks - before.walks);
  scheduler.set_last_walk_depth(scheduler.walks() > 0 ? tally.last_walk_depth : 0);
  scheduler.set_total_walk_depth(tally.total_walk_depth - before.total_walk_depth);
  scheduler.set_queue_length(tally.queue_length);
  scheduler.set_planned(tally.planned);
}

void Meters::report(const core::Tally& tally, const std::function<bool(Uid)>& is_visible,
                    pb::Diagnostics& out) const {
  out.set_since_ms(to_ms(period_.since));
  report_core(tally, out);
  for (const auto& [kind, counted] : period_.kinds) {
    pb::Diagnostics::RequestKind& row = *out.add_kinds();
    row.set_field(kind);
    row.set_count(counted.count);
    row.set_service_ns(counted.service.count());
    *row.mutable_latency_ns() = summarise(counted.latency);
  }
  for (const auto& [uid, counted] : period_.users) {
    if (!is_visible(uid)) continue;
    pb::Diagnostics::Requester& row = *out.add_requesters();
    row.set_uid(raw(uid));
    row.set_name(counted.name);
    row.set_count(counted.count);
    row.set_service_ns(counted.service.count());
    row.set_queued_ns(counted.waited.count());
    row.set_turned_away(counted.turned_away);
  }
  out.mutable_queue()->set_most_requests(period_.most_queued);
  out.mutable_queue()->set_turned_away(period_.turned_away);
  *out.mutable_commit_ns() = summarise(period_.commits);
  *out.mutable_commit_bytes() = summarise(period_.commit_bytes);
  *out.mutable_loop_delay_ns() = summarise(period_.loop_turns);
  out.set_thousand_clock_reads_ns(thousand_clock_reads_.count());
}

}  // namespace allot::controller
