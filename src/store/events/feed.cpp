#include "store/events/feed.h"

#include <algorithm>

#include "base/limits.h"
#include "model/events/query.h"
#include "store/commit_codec.h"
#include "store/events/filter.h"
#include "store/schema.h"

namespace allot::store {
namespace {

constexpr std::size_t kEventPageBytes = limits::kMiB / 4;
constexpr std::size_t kEventsLookedAt = 20'000;  // For one page, since every other listener waits meanwhile.

EventFeed::Page lost(std::string_view why) {
  pb::EventPage page;
  page.set_loss(fmt::format("the cursor {}. Look at the queue, and begin again without one", why));
  return {.encoded = page.SerializeAsString()};
}

EventFeed::Page page_of(const pb::EventQuery& query, std::string events, const EventCursor& end,
                        bool has_more = false) {
  pb::EventPage rest;
  rest.set_cursor(end.to_string());
  if (has_more) rest.set_has_more(true);
  if (query.has_visibility()) rest.set_hides_jobs(true);
  const bool is_news = has_more || !events.empty();
  rest.AppendToString(&events);
  return {.encoded = std::move(events), .cursor = rest.cursor(), .is_news = is_news};
}

}  // namespace

class EventFeed::Reader {
 public:
  Reader(sql::Database state, sql::Database history, std::size_t most_bytes)
      : state_(std::move(state)), history_(std::move(history)), most_bytes_(most_bytes) {}

  // It needs no window, so that beginning at the present is quick.
  Result<Page> read_present(const pb::EventQuery& query, std::uint64_t latest) {
    ALLOT_ASSIGN(sql::Statement select, state_.prepare("SELECT body FROM commits WHERE number = ?"));
    sql::Rows rows = select.query({latest});
    if (!rows.next()) {
      ALLOT_TRY(rows.status());
      return fail("the log does not have commit {}", latest);
    }
    pb::Commit commit;
    ALLOT_TRY(decode_commit(rows.bytes(0), commit));
    Page page = page_of(query, {}, end_of_commit(commit));
    page.is_news = true;  // The cursor is what was asked for.
    return page;
  }

  // With no cursor, from the oldest commit.
  Result<Page> read_after(const pb::EventQuery& query, const EventFilter& filter,
                          std::optional<EventCursor> cursor, std::uint64_t latest) {
    if (cursor && cursor->commit > latest) {
      ALLOT_ASSIGN(const std::int64_t stored, last_commit_in(state_));
      // That commit is newer than this round, and a later one will reach it.
      if (std::cmp_greater_equal(stored, cursor->commit)) return page_of(query, {}, *cursor);
      return lost("lies ahead of this cluster's log, so it is another's or the state has been restored");
    }
    const std::uint64_t first = cursor ? cursor->commit : 0;
    if (!window_ || first < window_->first_wanted())  // The second time it keeps all, so there is no third.
      window_.emplace(state_, history_, window_ ? 0 : first, most_bytes_);
    ALLOT_TRY(window_->catch_up(latest));
    if (!cursor) cursor = window_->beginning();

    const std::optional<EventCursor> own = cursor ? window_->end_of(cursor->commit) : std::nullopt;
    if (!cursor || !own) return lost("is too old: the log has dropped what followed it");
    if (own->stamp != cursor->stamp || own->changes < cursor->changes)
      return lost("is not of this cluster's log, so it is another's or the state has been restored");
    return fill_page(query, filter, *cursor, latest);
  }

 private:
  Page fill_page(const pb::EventQuery& query, const EventFilter& filter, const EventCursor& cursor,
                 std::uint64_t latest) const {
    const auto place = [](const EventWindow::Entry& entry) { return std::pair(entry.commit, entry.changes); };
    const auto& entries = window_->entries();
    std::string events;
    std::size_t looked_at = 0;
    for (auto entry = std::ranges::upper_bound(entries, std::pair(cursor.commit, cursor.changes), {}, place);
         entry != entries.end() && entry->commit <= latest; ++entry) {
      if (filter.admits(*entry)) events += entry->page;
      if (++looked_at < kEventsLookedAt && events.size() < kEventPageBytes) continue;
      EventCursor end = window_->end_of(entry->commit).value_or(cursor);
      end.changes = entry->changes;
      return page_of(query, std::move(events), end, true);
    }
    return page_of(query, std::move(events), window_->end_of(latest).value_or(cursor));
  }

  sql::Database state_;
  sql::Database history_;
  std::size_t most_bytes_;
  std::optional<EventWindow> window_;
};

EventFeed::EventFeed(Location location, std::size_t most_bytes)
    : location_(std::move(location)), most_bytes_(most_bytes) {}

EventFeed::~EventFeed() = default;

Result<EventFeed::Page> EventFeed::read(const pb::EventQuery& query, const EventFilter& filter,
                                        CommitNumber latest) {
  std::optional<EventCursor> cursor;
  if (query.has_cursor() && query.cursor() != model::kOldestCursor) {
    ALLOT_ASSIGN(cursor, EventCursor::parse(query.cursor()));
  }
  Result<Page> page = [&]() -> Result<Page> {
    if (!reader_) {
      ALLOT_ASSIGN(sql::Database state, open_state(location_, sql::Access::read));
      ALLOT_ASSIGN(sql::Database history, open_history(location_, sql::Access::read));
      reader_ = std::make_unique<Reader>(std::move(state), std::move(history), most_bytes_);
    }
    return query.has_cursor() ? reader_->read_after(query, filter, cursor, raw(latest))
                              : reader_->read_present(query, raw(latest));
  }();
  if (page) return page;
  reader_.reset();
  return fail(Fault::busy, "events cannot be read: {}", page.error().message);
}

}  // namespace allot::store
