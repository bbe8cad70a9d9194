// What a live cluster would take too long to come to: old commits, huge ones, and a log that moves on.

#include "store/events/feed.h"

#include "model/events/event.h"
#include "model/events/query.h"
#include "store/events/filter.h"
#include "unit/store/store_fixture.h"

namespace allot::store {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

pb::Change submission_of(const std::string& user) {
  pb::Submission submission;
  submission.set_key(1);
  submission.set_uid(1000);
  submission.set_user(user);
  submission.mutable_request()->set_account("Physics");
  return change_of(pb::Change::SUBMISSION, 1, submission.SerializeAsString());
}

pb::Change job_in(pb::JobState state, std::uint32_t id = 7, pb::Change::Kind kind = pb::Change::JOB) {
  pb::JobRecord job;
  job.set_key(id);
  job.set_id(id);
  job.set_submission_key(1);
  job.set_state(state);
  return change_of(kind, id, job.SerializeAsString());
}

class Feed : public StoreTest {
 protected:
  void SetUp() override {
    reopen();
    commit({});
    restart();
    read();
  }

  void restart() { feed_.emplace(location_, kUnfoldedBytes); }

  pb::EventPage read() {
    pb::EventPage page;
    const CommitNumber latest{last_ - unannounced_};
    EXPECT_TRUE(page.ParseFromString(must(feed_->read(query_, EventFilter(query_), latest)).encoded));
    if (page.has_cursor()) query_.set_cursor(page.cursor());
    return page;
  }

  std::vector<std::string> news() {
    const pb::EventPage page = read();
    EXPECT_EQ(page.loss(), "");
    std::vector<std::string> told;
    for (const pb::Event& event : page.events()) {
      const pb::Event::Job& job = event.job();
      told.push_back(fmt::format("{} {} {}{}", job.id(), job.has_user() ? job.user() : "?",
                                 model::state_of(event), job.is_final() ? "." : ""));
    }
    return told;
  }

  // As a listener that comes after everything so far.
  void begin_anew() {
    restart();
    query_.clear_cursor();
    read();
  }

  std::optional<EventFeed> feed_;
  pb::EventQuery query_;
  std::uint64_t unannounced_ = 0;
};

TEST_F(Feed, ShowsNothingThatIsNotYetDurable) {
  commit({submission_of("ada"), job_in(pb::PENDING)});
  unannounced_ = 1;
  EXPECT_THAT(news(), IsEmpty());
  unannounced_ = 0;
  EXPECT_THAT(news(), ElementsAre("7 ada PENDING"));
}

TEST_F(Feed, KnowsWhatCameBeforeTheCursor) {
  commit({submission_of("ada"), job_in(pb::RUNNING)});
  begin_anew();
  commit({job_in(pb::RUNNING)});
  commit({job_in(pb::COMPLETED)});
  EXPECT_THAT(news(), ElementsAre("7 ada COMPLETED."));
}

TEST_F(Feed, GoesBackForAnEarlierCursor) {
  const std::string early = query_.cursor();
  commit({submission_of("ada"), job_in(pb::RUNNING)});
  commit({});
  begin_anew();
  EXPECT_THAT(news(), IsEmpty());
  query_.set_cursor(early);
  EXPECT_THAT(news(), ElementsAre("7 ada RUNNING"));
}

TEST_F(Feed, TellsAPurgeFromARequeue) {
  commit({submission_of("ada"), job_in(pb::NODE_FAIL, 7, pb::Change::PAST_ATTEMPT),
          job_in(pb::NODE_FAIL, 8, pb::Change::PAST_ATTEMPT), change_of(pb::Change::JOB, 8, std::nullopt),
          job_in(pb::PENDING)});
  EXPECT_THAT(news(), ElementsAre("7 ada NODE_FAIL", "8 ada NODE_FAIL.", "7 ada PENDING"));
}

TEST_F(Feed, ResumesWithinACommitThatIsLargerThanAPage) {
  constexpr std::uint32_t kJobs = 10'000;
  std::vector<pb::Change> changes{submission_of("ada")};
  for (std::uint32_t id = 2; id < kJobs + 2; ++id) changes.push_back(job_in(pb::PENDING, id));
  commit(changes);
  std::uint32_t next = 2;
  int pages = 0;
  for (bool has_more = true; has_more; ++pages) {
    restart();
    const pb::EventPage page = read();
    for (const pb::Event& event : page.events()) ASSERT_EQ(event.job().id(), next++);
    has_more = page.has_more();
  }
  EXPECT_EQ(next, kJobs + 2);
  EXPECT_GT(pages, 1);
}

// The submission's removal is in the log, so the checkpoint never got it.
TEST_F(Feed, FindsASubmissionThatTheLogHasDropped) {
  commit({submission_of("ada"), job_in(pb::RUNNING)});
  commit({}, 12 * kMegabyte);
  commit({job_in(pb::COMPLETED), change_of(pb::Change::SUBMISSION, 1, std::nullopt)}, 5 * kMegabyte);
  commit({});
  catch_up();
  must(log_->compact(CommitNumber{last_}));
  restart();
  query_.set_cursor("oldest");
  EXPECT_THAT(news(), ElementsAre("7 ada COMPLETED."));
}

TEST_F(Feed, KeepsAJobWithoutAnOwnerFromThoseWhoSeeOnlyTheirOwn) {
  const std::string start = query_.cursor();
  commit({job_in(pb::RUNNING, 6), submission_of("ada"), job_in(pb::RUNNING)});
  EXPECT_THAT(news(), ElementsAre("6 ? RUNNING", "7 ada RUNNING"));
  query_.set_cursor(start);
  query_.mutable_visibility()->add_accounts("physics");
  EXPECT_THAT(news(), ElementsAre("7 ada RUNNING"));
}

TEST_F(Feed, SaysSoOnceTheLogHasLeftACursorBehind) {
  EXPECT_THAT(news(), IsEmpty());
  commit({submission_of("ada"), job_in(pb::RUNNING)});
  age_the_log(true);
  EXPECT_THAT(read().loss(), HasSubstr("too old"));
  restart();
  EXPECT_THAT(read().loss(), HasSubstr("too old"));
}

TEST_F(Feed, HasACursorThatIsAheadOfTheRoundWait) {
  commit({});
  read();
  const EventFeed::Page page = must(feed_->read(query_, EventFilter(query_), CommitNumber{last_ - 1}));
  EXPECT_FALSE(page.is_news);
  EXPECT_EQ(page.cursor, query_.cursor());
  commit({submission_of("ada"), job_in(pb::RUNNING)});
  EXPECT_THAT(news(), ElementsAre("7 ada RUNNING"));
}

TEST_F(Feed, EndsAPageThatHasLookedAtMuchAndFoundNothing) {
  std::vector<pb::Change> changes{submission_of("ada")};
  for (std::uint32_t id = 2; id <= 21'000; ++id) changes.push_back(job_in(pb::PENDING, id));
  commit(changes);
  must(model::add_event_jobs(query_, "21000"));
  const pb::EventPage page = read();
  EXPECT_TRUE(page.has_more());
  EXPECT_THAT(page.events(), IsEmpty());
  EXPECT_THAT(news(), ElementsAre("21000 ada PENDING"));
}

TEST(EventFilters, CountEachIndexOfARangeWithAStep) {
  pb::EventQuery query;
  EXPECT_FALSE(model::add_event_jobs(query, "1_[0-199999:2%5]"));
  must(model::add_event_jobs(query, "1_[0-199999],2_[0-11999:2]"));
  EXPECT_TRUE(model::check_event_filters(query));
  must(model::add_event_jobs(query, "3_0-11999:2"));
  EXPECT_FALSE(model::check_event_filters(query));
}

}  // namespace
}  // namespace allot::store
