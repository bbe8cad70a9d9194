#include "store/events/window.h"

#include "base/limits.h"
#include "base/text.h"
#include "model/events/event.h"
#include "store/commit_codec.h"

namespace allot::store {

EventCursor end_of_commit(const pb::Commit& commit) {
  return {commit.number(), static_cast<std::uint32_t>(commit.changes_size()),
          static_cast<std::uint64_t>(commit.time_ms())};
}

Result<> EventWindow::catch_up(std::uint64_t latest) {
  pb::Commit commit;
  while (through_ < latest) {
    ALLOT_ASSIGN(const std::vector<std::string> bodies, read_bodies(latest));
    if (bodies.empty()) return fail("the log no longer has commit {}", latest);
    for (const std::string& body : bodies) {
      ALLOT_ASSIGN(const std::size_t bytes, decode_commit(body, commit));
      ALLOT_TRY(take_in(commit, bytes));
    }
  }
  return {};
}

// A few at a time, and decoded afterwards: an open read keeps SQLite from reusing its write-ahead log.
Result<std::vector<std::string>> EventWindow::read_bodies(std::uint64_t latest) {
  ALLOT_ASSIGN(sql::Statement select,
               state_.prepare("SELECT body FROM commits WHERE number > ? AND number <= ? ORDER BY number",
                              sql::Reading::in_parts));
  std::vector<std::string> bodies;
  sql::Rows rows = select.query({through_, latest});
  for (std::size_t bytes = 0; bytes < 2 * limits::kMiB && rows.next();)
    bytes += bodies.emplace_back(rows.bytes(0)).size();
  ALLOT_TRY(rows.status());
  return bodies;
}

Result<> EventWindow::take_in(const pb::Commit& commit, std::size_t bytes) {
  if (!sifter_ || commit.number() != through_ + 1) {  // The log has dropped what lay between.
    sifter_.emplace(state_, history_);
    commits_.clear();
    entries_.clear();
    bytes_ = 0;
  }
  through_ = commit.number();
  if (through_ < first_) return sifter_->sift(commit, nullptr);

  const EventCursor end = end_of_commit(commit);
  const auto take = [&](int change, pb::Event& event) {
    event.set_time_ms(commit.time_ms());
    add({end.commit, static_cast<std::uint32_t>(change) + 1, end.stamp}, event);
  };
  ALLOT_TRY(sifter_->sift(commit, take));
  commits_.push_back({end, bytes});
  for (bytes_ += bytes; bytes_ > most_bytes_ && commits_.size() > 1; commits_.pop_front())
    bytes_ -= commits_.front().bytes;
  while (!entries_.empty() && entries_.front().commit < commits_.front().end.commit) entries_.pop_front();
  return {};
}

void EventWindow::add(const EventCursor& cursor, pb::Event& event) {
  const pb::Event::Job& job = event.job();
  Entry entry{.commit = cursor.commit,
              .changes = cursor.changes,
              .kind = model::kind_of(event),
              .job_id = job.id(),
              .group_id = job.has_array_id() ? job.array_id() : job.het_id()};
  if (job.has_uid()) entry.owner = &*owners_.insert({job.uid(), job.user(), to_lower(job.account())}).first;
  event.set_cursor(cursor.to_string());
  pb::EventPage page;
  page.add_events()->Swap(&event);
  entry.page = page.SerializeAsString();
  entries_.push_back(std::move(entry));
}

std::optional<EventCursor> EventWindow::end_of(std::uint64_t commit) const {
  if (commits_.empty() || commit < commits_.front().end.commit || commit > through_) return std::nullopt;
  return commits_[commit - commits_.front().end.commit].end;
}

std::optional<EventCursor> EventWindow::beginning() const {
  if (commits_.empty()) return std::nullopt;
  return EventCursor{commits_.front().end.commit, 0, commits_.front().end.stamp};
}

}  // namespace allot::store
