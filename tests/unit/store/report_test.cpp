#include <random>

#include "unit/store/history_fixture.h"

namespace allot::store {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class ReportTest : public HistoryTest {
 protected:
  using Query = pb::UsageQuery;
  static constexpr std::int64_t kHalfHour = kHour / 2;

  static Query over(std::int64_t from, std::int64_t until, Query::Subject subject = Query::JOBS) {
    Query query;
    query.set_subject(subject);
    query.set_from_ms(from);
    query.set_until_ms(until);
    query.add_tres("cpu");
    return query;
  }

  pb::UsageReport report(const Query& query) { return must(reader_->report(query, from_ms(now_ms_))); }

  void record_at(std::int64_t time, const std::vector<pb::Change>& changes) {
    now_ms_ = time;
    record(changes);
  }

  static pb::Change submitted_by(std::uint64_t key, std::uint32_t uid, const std::string& account) {
    pb::Submission submission;
    submission.set_key(key);
    submission.set_uid(uid);
    submission.set_user(fmt::format("u{}", uid));
    submission.set_association_id(uid + 1);
    submission.mutable_request()->set_account(account);
    submission.mutable_sizing()->set_cpus(2);
    return change_of(pb::Change::SUBMISSION, key, submission.SerializeAsString());
  }

  // It holds two CPUs from noon to one.
  static pb::Change ran(std::uint32_t id, std::uint64_t submission) {
    pb::JobRecord job = ended(started(waiting(id)), pb::COMPLETED);
    job.set_submission_key(submission);
    return put(job);
  }

  static pb::Change account(std::uint32_t id, const std::string& name, std::uint32_t parent,
                            const std::string& cluster = "lab") {
    pb::RegistryEntry entry;
    entry.mutable_association()->set_id(id);
    entry.mutable_association()->set_cluster(cluster);
    entry.mutable_association()->set_account(name);
    entry.mutable_association()->set_parent_id(parent);
    return change_of(pb::Change::REGISTRY, id, entry.SerializeAsString());
  }

  // Each has four CPUs, on two cores.
  static pb::Change inventory(const std::string& nodes, const std::string& future = "") {
    pb::Inventory inventory;
    for (const bool is_future : {false, true}) {
      pb::Inventory::Group& group = *inventory.add_groups();
      group.set_nodes(is_future ? future : nodes);
      group.set_is_future(is_future);
      group.set_cores(2);
      group.add_tres()->set_name("cpu");
      group.mutable_tres(0)->set_count(4);
      group.add_tres()->set_name("gres/gpu");
    }
    return change_of(pb::Change::INVENTORY, 0, inventory.SerializeAsString());
  }

  static pb::Change node(const std::string& name, const std::string& state) {
    pb::NodeRecord record;
    record.set_name(name);
    if (state == "down") record.set_down(pb::NodeRecord::SILENCE);
    if (state.starts_with("drain")) record.set_drain(pb::NodeRecord::ADMINISTRATOR);
    record.set_is_draining(state == "draining");
    return change_of(pb::Change::NODE, 1, record.SerializeAsString());
  }

  static pb::Change reserved(const std::string& nodes, std::int64_t from, std::int64_t until,
                             std::uint32_t flags = 0, std::uint32_t cores = 0) {
    pb::Reservation record;
    record.set_name("class");
    record.set_nodes(nodes);
    record.set_start_ms(from);
    record.set_end_ms(until);
    record.set_flags(flags);
    if (cores > 0) record.add_cores(cores);
    return change_of(pb::Change::RESERVATION, 7, record.SerializeAsString());
  }

  // Amounts are in CPU-hours here and below.
  std::vector<std::string> rows(Query query) {
    query.set_grouping(Query::BY_USER | Query::BY_ACCOUNT);
    std::vector<std::string> lines;
    for (const pb::UsageReport found = report(query); const auto& row : found.rows())
      lines.push_back(fmt::format("{} {} {}", row.user(), row.account(), row.used(0) / 3600));
    return lines;
  }

  std::string utilization(std::int64_t from, std::int64_t until) {
    const pb::UsageReport::Utilization parts = report(over(from, until, Query::CLUSTER)).cluster(0);
    return fmt::format("allocated {} down {}+{} planned {}+{} idle {} of {}", parts.allocated() / 3600,
                       parts.down() / 3600, parts.planned_down() / 3600, parts.planned() / 3600,
                       parts.overcommitted() / 3600, parts.idle() / 3600, parts.reported() / 3600);
  }

  static double hours_past_noon(std::int64_t ms) { return static_cast<double>(ms - kNoon) / kHour; }

  std::vector<std::string> occurrences() {
    std::vector<std::string> lines;
    for (const pb::UsageReport found = report(over(0, now_ms_, Query::RESERVATIONS));
         const auto& one : found.occurrences()) {
      lines.push_back(fmt::format("{}-{}: {} of {}", hours_past_noon(one.reservation().start_ms()),
                                  hours_past_noon(one.reservation().end_ms()),
                                  one.utilization(0).allocated() / 3600,
                                  one.utilization(0).reported() / 3600));
    }
    return lines;
  }
};

TEST_F(ReportTest, TotalsAreThoseOfTheJobsInAnyPeriodHoweverTheyWereRewritten) {
  constexpr std::int64_t kWeek = 168 * kHour;
  std::mt19937_64 random(3);
  const auto below = [&](std::int64_t bound) { return static_cast<std::int64_t>(random() >> 1) % bound; };
  std::map<std::uint32_t, pb::JobRecord> jobs;
  record_at(kNoon + 2 * kWeek, {inventory("n1")});
  for (int round = 0; round < 20; ++round) {
    std::vector<pb::Change> changes;
    for (int i = 0; i < 30; ++i) {
      const auto id = static_cast<std::uint32_t>(1 + below(200));
      pb::JobRecord job = started(waiting(id), kNoon + below(kWeek) / kHalfHour * kHalfHour + below(2));
      pb::GresShare& gpus = *job.mutable_allocation()->mutable_shares(0)->add_gres();
      gpus.set_name("gpu");
      gpus.set_count(1);
      if (below(5) > 0) job = ended(job, pb::COMPLETED, job.start_ms() + below(1 + below(150)) * kHalfHour);
      changes.push_back(put(jobs[id] = job));
    }
    record(changes);
    if (round % 7 == 0) reopen();
  }

  for (int round = 0; round < 100; ++round) {
    const std::int64_t from = kNoon + (below(200) - 20) * kHour;
    const std::int64_t until = from + (1 + below(1 + below(200))) * kHour;
    std::uint64_t count = 0;
    std::int64_t ms = 0;
    for (const auto& [id, job] : jobs) {
      const std::int64_t end = job.has_end_ms() ? job.end_ms() : now_ms_;
      if (job.start_ms() >= until || (job.start_ms() < from && end <= from)) continue;
      ++count;
      ms += std::min(end, until) - std::max(job.start_ms(), from);
    }
    Query query = over(from, until);
    query.add_tres("GRES/gpu");
    const pb::UsageReport found = report(query);
    ASSERT_EQ(found.rows_size(), count > 0 ? 1 : 0);
    if (count == 0) continue;
    EXPECT_EQ(found.rows(0).jobs(), count);
    EXPECT_DOUBLE_EQ(found.rows(0).used(0), static_cast<double>(2 * ms) / 1000);
    EXPECT_DOUBLE_EQ(found.rows(0).used(1), static_cast<double>(ms) / 1000);
  }
}

TEST_F(ReportTest, EachAttemptCountsAndSuspendedTimeDoesNot) {
  pb::JobRecord again = started(waiting(1), kNoon + kHour);
  again.set_attempt(1);
  again.set_state(pb::SUSPENDED);
  again.set_suspended_total_ms(kHalfHour);
  again.set_suspend_changed_ms(kNoon + 2 * kHour);
  record_at(kNoon + 9 * kHour,
            {put(ended(started(waiting(1)), pb::REQUEUED), pb::Change::PAST_ATTEMPT), put(again)});
  EXPECT_THAT(rows(over(0, now_ms_)), ElementsAre("1000  3"));
}

TEST_F(ReportTest, FindsSubaccountsInThisClustersTreeEvenOnceTheyAreRemoved) {
  record_at(kNoon + kHour,
            {inventory("n1"), account(1, "root", 0), account(2, "science", 1), account(3, "physics", 2),
             account(4, "root", 0, "far"), account(5, "physics", 4, "far"),
             change_of(pb::Change::REGISTRY, 3, std::nullopt), submitted_by(10, 5, "Physics"),
             submitted_by(11, 6, "unlisted"), ran(1, 10), ran(2, 11)});
  Query query = over(kNoon, kNoon + kHour);
  query.add_accounts("SCIENCE");
  EXPECT_THAT(rows(query), IsEmpty());
  query.set_with_subaccounts(true);
  EXPECT_THAT(rows(query), ElementsAre("u5 physics 2"));
  query.set_accounts(0, "root");
  EXPECT_THAT(rows(query), ElementsAre("u5 physics 2", "u6 unlisted 2"));
}

TEST_F(ReportTest, ShowsOnlyWhatIsVisibleAsDoesSacct) {
  record_at(kNoon + kHour, {submitted_by(10, 0, ""), submitted_by(11, 5, "a"), submitted_by(12, 6, "B"),
                            ran(1, 10), ran(2, 11), ran(3, 12)});
  Query query = over(kNoon, kNoon + kHour);
  pb::HistoryQuery jobs;
  query.mutable_visibility();
  jobs.mutable_visibility();
  EXPECT_THAT(rows(query), IsEmpty());
  EXPECT_THAT(ask(jobs), IsEmpty());

  query.mutable_visibility()->set_uid(5);
  *jobs.mutable_visibility() = query.visibility();
  EXPECT_THAT(rows(query), ElementsAre("u5 a 2"));
  EXPECT_THAT(ask(jobs), ElementsAre("2 COMPLETED"));
  jobs.mutable_filter()->add_uids(6);
  EXPECT_THAT(ask(jobs), IsEmpty());

  query.mutable_visibility()->add_accounts("b");
  *jobs.mutable_visibility() = query.visibility();
  EXPECT_THAT(rows(query), ElementsAre("u5 a 2", "u6 b 2"));
  EXPECT_THAT(ask(jobs), ElementsAre("3 COMPLETED"));
}

TEST_F(ReportTest, FindsJobsByAssociationAndByTheQosThatTheyStartedUnder) {
  pb::JobRecord job = started(waiting(2));
  job.set_qos("high");
  record({submitted_by(10, 5, "a"), ran(1, 10), put(job)});
  pb::HistoryQuery query;
  query.add_association_ids(6);
  EXPECT_THAT(ask(query), ElementsAre("1 COMPLETED"));
  EXPECT_THAT(ask_where([](auto& filter) { filter.add_qos("HIGH"); }), ElementsAre("2 RUNNING"));
  EXPECT_THAT(ask_where([](auto& filter) { filter.add_qos("normal"); }), ElementsAre("1 COMPLETED"));
}

TEST_F(ReportTest, CapacityFollowsTheInventoryAndANodeIsDownOnceItHasDrained) {
  record_at(kNoon, {inventory("n[1-2]"), ran(1, kAlices), node("n1", "draining")});
  record_at(kNoon + kHour, {inventory("n[1-2]"), node("n1", "drained")});
  record_at(kNoon + kHour + kHalfHour, {node("n1", "drained"), node("n1", "down")});
  record_at(kNoon + 2 * kHour, {inventory("n[1-2]", "n3"), node("n1", "up"), node("gone", "down")});
  now_ms_ += kHalfHour;
  EXPECT_EQ(utilization(0, kNoon), "allocated 0 down 0+0 planned 0+0 idle 0 of 0");
  EXPECT_EQ(utilization(0, kNoon + kHour), "allocated 2 down 0+0 planned 0+0 idle 6 of 8");
  EXPECT_EQ(utilization(0, INT64_MAX), "allocated 2 down 4+2 planned 0+0 idle 14 of 22");
  EXPECT_EQ(must(database("history.db").integer("SELECT count(*) FROM inventories")), 2);

  std::vector<std::string> events;
  for (const pb::UsageReport found = report(over(0, now_ms_, Query::NODE_EVENTS));
       const auto& event : found.events()) {
    events.push_back(fmt::format("{} {} {}-{}", event.node(), event.state(),
                                 hours_past_noon(event.start_ms()), hours_past_noon(event.end_ms())));
  }
  EXPECT_THAT(events, ElementsAre("n1 DRAIN 1-1.5", "n1 DOWN 1.5-2"));
}

TEST_F(ReportTest, TheFirstInventoryAlsoStandsForTheJobsBeforeIt) {
  record({ran(1, kAlices)});
  record_at(kNoon + 2 * kHour, {inventory("n1")});
  record_at(kNoon + 3 * kHour, {inventory("n[1-2]")});
  now_ms_ += kHour;
  EXPECT_EQ(utilization(0, now_ms_), "allocated 2 down 0+0 planned 0+0 idle 18 of 20");
}

TEST_F(ReportTest, IdleTimeIsPlannedWhileEligibleJobsWait) {
  pb::JobRecord late = ended(started(waiting(1), kNoon + kHour), pb::COMPLETED, kNoon + 2 * kHour);
  pb::JobRecord tasks = waiting(2, kNoon + kHour);
  tasks.set_array_tasks("1-3");
  late.set_submission_key(10);
  tasks.set_submission_key(10);
  record_at(kNoon, {inventory("n1"), submitted_by(10, 5, "a"), put(late), put(tasks)});
  now_ms_ += 2 * kHour;
  EXPECT_EQ(utilization(kNoon, kNoon + kHour), "allocated 0 down 0+0 planned 2+0 idle 2 of 4");
  EXPECT_EQ(utilization(kNoon + kHour, now_ms_), "allocated 2 down 0+0 planned 2+4 idle 0 of 4");
  record({put(ended(tasks, pb::CANCELLED, now_ms_))});
  EXPECT_EQ(utilization(kNoon + kHour, now_ms_), "allocated 2 down 0+0 planned 2+4 idle 0 of 4");
}

TEST_F(ReportTest, AReservationIsAllocatedOnceAndKeepsItsPastWhenItChanges) {
  pb::JobRecord job = ended(started(waiting(1), kNoon + kHour), pb::COMPLETED, kNoon + 2 * kHour);
  job.set_reservation("class");
  record_at(kNoon, {inventory("n[1-2]"), reserved("n2", kNoon + kHalfHour, kNoon + 2 * kHour)});
  record_at(kNoon + 1, {reserved("n1", kNoon + kHour, kNoon + 2 * kHour)});
  record_at(kNoon + kHour + 1, {reserved("n1", kNoon + kHour, kNoon + 9 * kHour), put(job)});
  record_at(kNoon + 3 * kHour, {reserved("n1", kNoon + kHour, kNoon + 9 * kHour, 0, 1)});
  record_at(kNoon + 4 * kHour, {change_of(pb::Change::RESERVATION, 7, std::nullopt)});
  now_ms_ += kHour;
  EXPECT_THAT(occurrences(), ElementsAre("1-3: 2 of 8", "3-4: 0 of 2"));
  EXPECT_EQ(utilization(kNoon, now_ms_), "allocated 10 down 0+0 planned 0+0 idle 30 of 40");
}

TEST_F(ReportTest, ANodeThatIsDownInAReservationCountsOnce) {
  record_at(kNoon, {inventory("n[1-3]"), node("n1", "down"),
                    reserved("n[1-2]", kNoon, kNoon + kHour, pb::Reservation::MAINT)});
  record_at(kNoon + kHour, {reserved("n[1-2]", kNoon + kHour, kNoon + 2 * kHour)});
  record_at(kNoon + 2 * kHour,
            {reserved("n[1-2]", now_ms_, kNoon + 9 * kHour, pb::Reservation::IGNORE_JOBS)});
  now_ms_ += kHour;
  EXPECT_EQ(utilization(kNoon, kNoon + kHour), "allocated 0 down 0+8 planned 0+0 idle 4 of 12");
  EXPECT_EQ(utilization(kNoon + kHour, kNoon + 2 * kHour), "allocated 4 down 4+0 planned 0+0 idle 4 of 12");
  EXPECT_EQ(utilization(kNoon + 2 * kHour, now_ms_), "allocated 0 down 4+0 planned 0+0 idle 8 of 12");
}

TEST_F(ReportTest, RefusesAnUnknownResourceAndAMadeUpCursor) {
  Query query = over(0, kNoon);
  query.set_cursor("-1");
  EXPECT_THAT(error_of(reader_->report(query, from_ms(kNoon))), HasSubstr("cursor"));
  query.clear_cursor();
  query.add_tres("cpu_ms; --");
  EXPECT_THAT(error_of(reader_->report(query, from_ms(kNoon))),
              HasSubstr("this cluster has cpu, mem, node, billing"));
}

TEST_F(ReportTest, ALongReportComesInPages) {
  std::vector<pb::Change> changes;
  for (std::uint32_t id = 10; id < 30; ++id) {
    changes.push_back(submitted_by(id, id, std::string(kMegabyte / 2, 'a')));
    changes.push_back(ran(id, id));
  }
  record_at(kNoon + kHour, changes);
  Query query = over(kNoon, now_ms_);
  query.set_grouping(Query::BY_USER | Query::BY_ACCOUNT);
  const pb::UsageReport first = report(query);
  query.set_cursor(first.cursor());
  const pb::UsageReport second = report(query);
  EXPECT_FALSE(second.has_cursor());
  EXPECT_EQ(first.rows_size() + second.rows_size(), 20);
  EXPECT_EQ(second.rows(0).user(), fmt::format("u{}", 10 + first.rows_size()));
}

}  // namespace
}  // namespace allot::store
