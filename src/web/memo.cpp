#include "web/memo.h"

#include <algorithm>
#include <future>
#include <thread>

#include <absl/cleanup/cleanup.h>

#include "base/limits.h"

namespace allot::web {
namespace {

constexpr int kLifeForEachUnitOfCost = 50;
constexpr std::chrono::minutes kLongestLife{1};
constexpr std::chrono::seconds kLongestWait{30};
constexpr std::chrono::milliseconds kSlow{500};
constexpr std::size_t kMostKept = 1024;
constexpr std::size_t kMostKeptBytes = 128 * limits::kMiB;

}  // namespace

Result<Memo::Text> Memo::recall(const std::string& key, const Make& make, Maker maker) {
  const Clock::time_point give_up = Clock::now() + kLongestWait;
  for (std::unique_lock lock(mutex_);;) {
    Entry& entry = entries_[key];
    if (Clock::now() < (entry.is_being_made ? entry.bearable_until : entry.fresh_until)) return entry.text;
    if (!std::exchange(entry.is_being_made, true)) {
      const bool may_be_stale =
          maker == Maker::anyone && entry.took > kSlow && Clock::now() < entry.bearable_until;
      if (may_be_stale && make_in_background(key, make)) return entry.text;
      break;
    }
    if (made_.wait_until(lock, give_up) == std::cv_status::timeout)
      return fail(Fault::busy, "the controller is slow to answer; see sdiag");
  }
  return make_and_keep(key, make);
}

// The thread's future is dropped, and with it any failure: the next asker then makes it, and is told.
bool Memo::make_in_background(const std::string& key, const Make& make) try {
  std::thread(std::packaged_task<Result<Text>()>([this, key, make] {
    return make_and_keep(key, make);
  })).detach();
  return true;
} catch (const std::system_error&) {
  return false;
}

Result<Memo::Text> Memo::make_and_keep(const std::string& key, const Make& make) {
  Text text;
  const absl::Cleanup in_any_case = [&, began = Clock::now()] { keep(key, text, Clock::now() - began); };
  ALLOT_ASSIGN(std::string made, make());
  text = std::make_shared<const std::string>(std::move(made));
  return Text(text);
}

void Memo::forget_all() {
  const std::scoped_lock lock(mutex_);
  for (auto& [key, entry] : entries_)
    entry = {.is_being_made = entry.is_being_made, .is_void = entry.is_being_made};
}

// The lesser of the last two times counts, so that one slow commit does not pass for a dear answer.
void Memo::keep(const std::string& key, Text text, Clock::duration took) {
  const std::scoped_lock lock(mutex_);
  made_.notify_all();
  const Clock::time_point now = Clock::now();
  const Entry last = std::move(entries_.extract(key).mapped());
  if (!text || last.is_void || drop_stale(now) + text->size() > kMostKeptBytes ||
      entries_.size() >= kMostKept)
    return;
  const auto life =
      std::min<Clock::duration>(kLifeForEachUnitOfCost * std::min(took, last.took), kLongestLife);
  entries_[key] = {std::move(text), now + life, now + 2 * life, took};
}

std::size_t Memo::drop_stale(Clock::time_point now) {
  std::size_t bytes = 0;
  for (auto& [key, entry] : entries_) {
    if (entry.bearable_until <= now)
      entry = {.took = entry.took, .is_being_made = entry.is_being_made, .is_void = entry.is_void};
    if (entry.text) bytes += entry.text->size();
  }
  if (entries_.size() >= kMostKept)
    std::erase_if(entries_, [](const auto& each) { return !each.second.text && !each.second.is_being_made; });
  return bytes;
}

}  // namespace allot::web
