#include "store/usage.h"

#include <algorithm>

#include "base/log.h"
#include "base/task_set.h"
#include "model/recorded.h"
#include "store/group_keys.h"

namespace allot::store {
namespace {

constexpr std::size_t kTotalsGatheredAtOnce = 200'000;

}  // namespace

UsageGroup group_of(const pb::JobRecord& job, const pb::Submission& submission) {
  return {.uid = submission.uid(),
          .gid = submission.gid(),
          .cpus = model::total_cpus(job.allocation()),
          .user = model::recorded_user(submission),
          .account = model::recorded_account(submission),
          .partition = job.partition(),
          .qos = to_lower(model::recorded_qos(job, submission)),
          .wckey = model::recorded_wckey(submission)};
}

Period time_at_work(const pb::JobRecord& job, Time now) {
  return {from_ms(job.start_ms()), model::end_of_usage(job, now)};
}

std::uint64_t tasks_in(const pb::JobRecord& job) {
  return job.has_array_tasks() ? TaskSet::parse(job.array_tasks()).value_or(TaskSet()).size() : 1;
}

std::uint64_t asked_cpus(const pb::JobRecord& job, const pb::Submission& submission) {
  return tasks_in(job) * submission.sizing().cpus();
}

void UsageChanges::Amounts::add(const Amounts& other, double times) {
  for (std::size_t i = 0; i < common.size(); ++i) common[i] += other.common[i] * times;
  for (const auto& [tres, amount] : other.extra) extra[tres] += amount * times;
}

void UsageChanges::count(const pb::JobRecord& job, const pb::Submission& submission, int sign) {
  if (!job.has_end_ms()) return;
  if (job.has_eligible_ms()) {
    const Period wait{from_ms(std::max(job.eligible_ms(), job.submit_ms())),
                      from_ms(job.has_start_ms() ? job.start_ms() : job.end_ms())};
    demand_.add(wait, sign * static_cast<double>(asked_cpus(job, submission)));
  }
  if (!job.has_start_ms()) return;

  Amounts held;
  for (const auto& [tres, count] : model::allocated_tres(job.allocation())) {
    const auto place = static_cast<std::size_t>(std::ranges::find(kCommonTres, tres) - kCommonTres.begin());
    (place < kCommonTres.size() ? held.common[place] : held.extra[tres]) = static_cast<double>(count);
  }
  const std::size_t group = groups_.try_emplace(group_of(job, submission), groups_.size()).first->second;
  const Period work = time_at_work(job, kNever);
  const Time first = hour_of(work.from);
  for (Time hour = first; hour == first || hour < work.until; hour += kOneHour) {
    const double ms = sign * (work & Period{hour, hour + kOneHour}).ms();
    Total& total = totals_[{to_ms(hour), group}];
    (hour == first ? total.started : total.carried) += sign;
    total.amounts.add(held, ms);
    load_[{hour, job.reservation()}].add(held, ms);
  }
}

Result<> UsageChanges::write(sql::Database& history) const {
  if (!totals_.empty()) {
    ALLOT_ASSIGN(const Totals hourly, by_group_key(history));
    ALLOT_TRY(write_totals(history, kOneHour, hourly));
    ALLOT_TRY(write_totals(history, kOneDay, by_day(hourly)));
    ALLOT_TRY(write_load(history));
  }
  const Hourly demand = demand_.by_hour();
  if (demand.empty()) return {};
  ALLOT_ASSIGN(sql::Statement add, history.prepare(R"(
      INSERT INTO hourly_demand AS sums VALUES (?, ?)
      ON CONFLICT (hour_ms) DO UPDATE SET cpu_ms = sums.cpu_ms + excluded.cpu_ms)"));
  for (const auto& [hour, cpu_ms] : demand) ALLOT_TRY(add.run({to_ms(hour), cpu_ms}));
  return {};
}

Result<UsageChanges::Totals> UsageChanges::by_group_key(sql::Database& history) const {
  GroupKeys stored;
  ALLOT_TRY(stored.prepare(history));
  std::vector<std::int64_t> keys(groups_.size());
  for (const auto& [group, number] : groups_) {
    const std::array<sql::Value, GroupKeys::kColumns> columns{
        group.uid, group.gid, group.cpus, group.user, group.account, group.partition, group.qos, group.wckey};
    ALLOT_ASSIGN(keys[number], stored.key_of(columns));
  }
  Totals totals;
  for (const auto& [place, total] : totals_) totals[{from_ms(place.first), keys[place.second]}] = total;
  return totals;
}

UsageChanges::Totals UsageChanges::by_day(const Totals& hourly) {
  Totals daily;
  for (const auto& [place, hour] : hourly) {
    Total& day = daily[{day_of(place.first), place.second}];
    day.amounts.add(hour.amounts, 1);
    day.started += hour.started;
    if (place.first == day_of(place.first)) day.carried = hour.carried;
  }
  return daily;
}

Result<> UsageChanges::write_totals(sql::Database& history, std::chrono::hours length, const Totals& totals) {
  ALLOT_ASSIGN(sql::Statement add, history.prepare(R"(
      INSERT INTO totals AS sums VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
      ON CONFLICT (hours, begin_ms, group_key) DO UPDATE SET
          started = sums.started + excluded.started, carried = sums.carried + excluded.carried,
          cpu_ms = sums.cpu_ms + excluded.cpu_ms, mem_ms = sums.mem_ms + excluded.mem_ms,
          node_ms = sums.node_ms + excluded.node_ms, billing_ms = sums.billing_ms + excluded.billing_ms)"));
  ALLOT_ASSIGN(sql::Statement add_extra, history.prepare(R"(
      INSERT INTO extra_totals AS sums VALUES (?, ?, ?, ?, ?)
      ON CONFLICT (hours, tres, begin_ms, group_key) DO UPDATE SET amount_ms = sums.amount_ms + excluded.amount_ms)"));
  for (const auto& [place, total] : totals) {
    const auto& [begin, group] = place;
    const auto& [cpu, mem, node, billing] = total.amounts.common;
    ALLOT_TRY(add.run(
        {length.count(), to_ms(begin), group, total.started, total.carried, cpu, mem, node, billing}));
    for (const auto& [tres, amount] : total.amounts.extra)
      ALLOT_TRY(add_extra.run({length.count(), tres, to_ms(begin), group, amount}));
  }
  return {};
}

Result<> UsageChanges::write_load(sql::Database& history) const {
  ALLOT_ASSIGN(sql::Statement add, history.prepare(R"(
      INSERT INTO hourly_load AS sums VALUES (?, ?, ?, ?)
      ON CONFLICT (hour_ms, reservation, tres) DO UPDATE SET amount_ms = sums.amount_ms + excluded.amount_ms)"));
  for (const auto& [place, amounts] : load_) {
    const auto& [hour, reservation] = place;
    for (std::size_t i = 0; i < kCommonTres.size(); ++i)
      ALLOT_TRY(add.run({to_ms(hour), reservation, kCommonTres[i], amounts.common[i]}));
    for (const auto& [tres, amount] : amounts.extra)
      ALLOT_TRY(add.run({to_ms(hour), reservation, tres, amount}));
  }
  return {};
}

Result<> total_stored_attempts(sql::Database& history) {
  ALLOT_ASSIGN(sql::Statement select, history.prepare(R"(
      SELECT record, submission FROM attempts CROSS JOIN submissions USING (submission_key))"));
  ALLOT_ASSIGN(sql::Statement set_asked,
               history.prepare("UPDATE attempts SET asked_cpus = ? WHERE job_key = ? AND attempt = ?"));
  UsageChanges usage;
  pb::JobRecord job;
  pb::Submission submission;
  sql::Rows rows = select.query();
  for (bool is_first = true; rows.next(); is_first = false) {
    if (is_first) log::info("adding up the history of an earlier release, which is done once");
    if (!rows.parse(0, job) || !rows.parse(1, submission)) {
      log::warning("a damaged attempt is left out of the totals");
      continue;
    }
    usage.add(job, submission);
    if (!job.has_end_ms()) ALLOT_TRY(set_asked.run({asked_cpus(job, submission), job.key(), job.attempt()}));
    if (usage.size() >= kTotalsGatheredAtOnce) ALLOT_TRY(std::exchange(usage, {}).write(history));
  }
  ALLOT_TRY(rows.status());
  return usage.write(history);
}

}  // namespace allot::store
