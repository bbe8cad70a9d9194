#include "web/memo.h"

#include <algorithm>

#include <absl/cleanup/cleanup.h>

#include "base/limits.h"

namespace allot::web {
namespace {

constexpr int kLifeForEachUnitOfCost = 50;
constexpr std::chrono::minutes kLongestLife{1};
constexpr std::size_t kMostKept = 1024;
constexpr std::size_t kMostKeptBytes = 128 * limits::kMiB;

}  // namespace

Result<Memo::Text> Memo::recall(const std::string& key, const std::function<Result<std::string>()>& make) {
  for (std::unique_lock lock(mutex_);; made_.wait(lock)) {
    Entry& entry = entries_[key];
    if (Clock::now() < (entry.is_being_made ? entry.bearable_until : entry.fresh_until)) return entry.text;
    if (!std::exchange(entry.is_being_made, true)) break;
  }
  Text text;
  const absl::Cleanup in_any_case = [&, began = Clock::now()] { keep(key, text, began); };
  ALLOT_ASSIGN(std::string made, make());
  text = std::make_shared<const std::string>(std::move(made));
  return Text(text);
}

void Memo::forget_all() {
  const std::scoped_lock lock(mutex_);
  for (auto& [key, entry] : entries_) entry = {.is_being_made = entry.is_being_made};
}

void Memo::keep(const std::string& key, Text text, Clock::time_point began) {
  const Clock::time_point now = Clock::now();
  const auto life = std::min<Clock::duration>(kLifeForEachUnitOfCost * (now - began), kLongestLife);
  const std::scoped_lock lock(mutex_);
  entries_.erase(key);
  std::erase_if(entries_, [&](const auto& each) {
    return !each.second.is_being_made && each.second.bearable_until <= now;
  });
  std::size_t bytes = text ? text->size() : 0;
  for (const auto& [name, entry] : entries_) bytes += entry.text ? entry.text->size() : 0;
  if (text && entries_.size() < kMostKept && bytes <= kMostKeptBytes)
    entries_[key] = {std::move(text), now + life, now + 2 * life};
  made_.notify_all();
}

}  // namespace allot::web
