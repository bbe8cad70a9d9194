#include "store/work_tally.h"

#include <bit>
#include <numeric>
#include <span>

#include "model/recorded.h"

namespace allot::store {
namespace {

using Parts = pb::WorkReport;

constexpr std::size_t kMostRowsKept = 50'000;
constexpr std::size_t kMostRowsShown = 1000;
constexpr std::size_t kMostWastefulJobs = 20;
constexpr std::size_t kLongestJobName = 256;
constexpr std::size_t kHeldParts = Parts::UNKNOWN + 1;
constexpr int kWaitClassBits = 6;
constexpr std::array<std::uint64_t, 4> kWaitPercentiles{50, 90, 99, 100};

Work sum_of(const WorkParts& parts) { return std::accumulate(parts.begin(), parts.end(), Work{0}); }

// Each amount passes its remainder on to the next, so that any run of them adds up.
class SecondCounter {
 public:
  std::int64_t take(Work ms) {
    const Work before = total_ms_ / 1000;
    total_ms_ += ms;
    return static_cast<std::int64_t>(total_ms_ / 1000 - before);
  }

 private:
  Work total_ms_ = 0;
};

}  // namespace

void WorkTally::Waits::add(std::int64_t ms, std::uint64_t jobs) {
  const auto wait = static_cast<std::uint64_t>(ms);
  const int dropped = std::max(static_cast<int>(std::bit_width(wait)) - kWaitClassBits, 0);
  Class& alike = classes_[wait >> dropped << dropped];
  alike.jobs += jobs;
  alike.longest_ms = std::max(alike.longest_ms, ms);
}

void WorkTally::Waits::add(const Waits& other) {
  for (const auto& [least, alike] : other.classes_) add(alike.longest_ms, alike.jobs);
}

void WorkTally::Waits::write(pb::WorkReport::Waits& waits) const {
  std::uint64_t all = 0;
  for (const auto& [least, alike] : classes_) all += alike.jobs;
  waits.set_jobs(all);
  std::span<const std::uint64_t> wanted = kWaitPercentiles;
  for (std::uint64_t passed = 0; const auto& [least, alike] : classes_) {
    passed += alike.jobs;
    for (; !wanted.empty() && 100 * passed >= wanted.front() * all; wanted = wanted.subspan(1))
      waits.add_percentile_ms(alike.longest_ms);
  }
}

void WorkTally::Sums::add(const Sums& other) {
  jobs += other.jobs;
  std::ranges::transform(parts, other.parts, parts.begin(), std::plus());
  waits.add(other.waits);
}

WorkTally::Sight::Sight(bool is_limited, const pb::Visibility& visibility)
    : is_limited_(is_limited), accounts_(visibility.accounts()) {
  if (visibility.has_uid()) uid_ = visibility.uid();
}

bool WorkTally::Sight::reaches(std::uint32_t uid, const std::string& account) const {
  return !is_limited_ || uid_ == uid || accounts_.contains(account);
}

WorkTally::WorkTally(const pb::WorkQuery& query)
    : query_(query),
      usage_(query.has_usage_visibility(), query.usage_visibility()),
      jobs_(query.has_job_visibility(), query.job_visibility()) {}

WorkTally::Sums& WorkTally::sums_for(RowKey key) {
  if (!query_.by_account()) key.first.clear();
  if (!query_.by_user()) key.second.clear();
  return rows_.size() < kMostRowsKept || rows_.contains(key) ? rows_[std::move(key)] : others_;
}

void WorkTally::add(const pb::JobRecord& job, const pb::Submission& submission, const AttemptWork& work) {
  const std::string account = model::recorded_account(submission);
  const bool is_shown = usage_.reaches(submission.uid(), account);
  Sums& sums = is_shown ? sums_for({account, model::recorded_user(submission)}) : others_;
  ++sums.jobs;
  std::ranges::transform(sums.parts, work.parts, sums.parts.begin(), std::plus());
  if (work.wait) sums.waits.add(work.wait->count());
  if (is_shown && jobs_.reaches(submission.uid(), account)) note_waste(job, submission, work.parts);
}

// An attempt has at most one kind of waste.
void WorkTally::note_waste(const pb::JobRecord& job, const pb::Submission& submission,
                           const WorkParts& parts) {
  const auto* const waste = std::max_element(&parts[Parts::IDLE], &parts[Parts::UNKNOWN]);
  const bool is_full = wasteful_.size() == kMostWastefulJobs;
  const std::int64_t seconds = SecondCounter().take(*waste);
  if (seconds == 0 || (is_full && *waste <= wasteful_.rbegin()->first)) return;
  if (is_full) wasteful_.erase(std::prev(wasteful_.end()));
  pb::WorkReport::Job& entry = wasteful_.emplace(*waste, pb::WorkReport::Job())->second;
  entry.set_id(model::job_label(job));
  entry.set_name(submission.request().name().substr(0, kLongestJobName));
  entry.set_account(model::recorded_account(submission));
  entry.set_user(model::recorded_user(submission));
  entry.set_state(job.state());
  entry.set_part(static_cast<Parts::Part>(waste - parts.data()));
  entry.set_wasted(seconds);
  entry.set_held(SecondCounter().take(sum_of(parts)));
}

void WorkTally::write(const WorkTimeline::Division& rest, pb::WorkReport& report) const {
  std::multimap<Work, const decltype(rows_)::value_type*, std::greater<>> largest_first;
  for (const auto& row : rows_) largest_first.emplace(sum_of(row.second.parts), &row);

  SecondCounter seconds;
  Waits all_waits;
  pb::WorkReport::Row& total = *report.mutable_total();
  total.mutable_parts()->Resize(Parts::Part_ARRAYSIZE, 0);
  const auto write_row = [&](const Sums& sums, pb::WorkReport::Row& row) {
    row.set_jobs(sums.jobs);
    total.set_jobs(total.jobs() + sums.jobs);
    for (int part = 0; const Work ms : std::span(sums.parts).first(kHeldParts)) {
      row.add_parts(seconds.take(ms));
      (*total.mutable_parts())[part] += row.parts(part);
      ++part;
    }
    sums.waits.write(*row.mutable_waits());
    all_waits.add(sums.waits);
  };

  Sums others = others_;
  others.parts[Parts::UNKNOWN] += rest.parts[Parts::UNKNOWN];
  for (const auto& [held, entry] : largest_first) {
    if (std::cmp_equal(report.rows_size(), kMostRowsShown)) {
      others.add(entry->second);
      continue;
    }
    pb::WorkReport::Row& row = *report.add_rows();
    if (query_.by_account()) row.set_account(entry->first.first);
    if (query_.by_user()) row.set_user(entry->first.second);
    write_row(entry->second, row);
  }
  if (others.jobs > 0 || sum_of(others.parts) > 0) write_row(others, *report.mutable_others());
  all_waits.write(*total.mutable_waits());
  for (std::size_t part = kHeldParts; part < rest.parts.size(); ++part)
    total.set_parts(static_cast<int>(part), seconds.take(rest.parts[part]));

  report.set_capacity(SecondCounter().take(rest.capacity));
  report.set_oversubscribed(SecondCounter().take(rest.capacity + rest.oversubscribed) - report.capacity());
  for (const auto& [waste, job] : wasteful_) *report.add_wasteful_jobs() = job;
}

}  // namespace allot::store
