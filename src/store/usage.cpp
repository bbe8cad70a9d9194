#include "store/usage.h"

#include <algorithm>
#include <limits>

#include "model/job_facts.h"

namespace allot::store {
namespace {

// A counted GRES can be large enough to overflow when multiplied by time.
std::int64_t add_product(std::int64_t total, std::uint64_t count, std::int64_t ms) {
  using Limits = std::numeric_limits<std::int64_t>;
  std::int64_t product = 0;
  if (__builtin_mul_overflow(count, ms, &product) || __builtin_add_overflow(total, product, &total)) {
    return ms < 0 ? -Limits::max() : Limits::max();
  }
  return total;
}

}  // namespace

void UsageChanges::count(const pb::JobRecord& job, const pb::Submission& submission, std::int64_t sign) {
  using std::chrono::hours;
  if (!job.has_start_ms() || !job.has_end_ms()) return;
  const Time start = from_ms(job.start_ms());
  // When it was suspended, or the clock jumped, is not kept.
  const Time end = from_ms(job.end_ms() - job.suspended_total_ms() - job.clock_shift_ms());
  if (end <= start) return;

  const model::TresTotals held = model::allocated_tres(job.allocation());
  for (Time hour = std::chrono::floor<hours>(start); hour < end; hour += hours{1}) {
    const Duration overlap = std::min<Time>(end, hour + hours{1}) - std::max(start, hour);
    auto& amounts =
        amounts_[{to_ms(hour), submission.uid(), submission.request().account(), job.partition()}];
    for (const auto& [tres, count] : held) {
      std::int64_t& amount = amounts[tres];
      amount = add_product(amount, count, sign * overlap.count());
    }
  }
}

Result<> UsageChanges::write(sql::Database& history) const {
  if (amounts_.empty()) return {};
  ALLOT_ASSIGN(sql::Statement add, history.prepare(R"(
      INSERT INTO hourly_usage VALUES (?, ?, ?, ?, ?, ?)
      ON CONFLICT DO UPDATE SET amount_ms = amount_ms + excluded.amount_ms)"));
  for (const auto& [group, amounts] : amounts_) {
    const auto& [hour, uid, account, partition] = group;
    for (const auto& [tres, amount] : amounts) {
      if (amount != 0) ALLOT_TRY(add.run({hour, uid, account, partition, tres, amount}));
    }
  }
  return {};
}

}  // namespace allot::store
