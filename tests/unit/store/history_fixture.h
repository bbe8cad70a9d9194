#pragma once

#include "model/selector.h"
#include "unit/store/store_fixture.h"

namespace allot::store {

class HistoryTest : public StoreTest {
 protected:
  static constexpr std::uint64_t kAlices = 1;  // Submissions.
  static constexpr std::uint64_t kBobs = 2;

  HistoryTest() {
    reopen();
    commit({submitted(kAlices, 1000, "align"), submitted(kBobs, 1001, "it's; --\xff")});
  }

  static pb::Change submitted(std::uint64_t key, std::uint32_t uid, const std::string& name) {
    pb::Submission submission;
    submission.set_key(key);
    submission.set_uid(uid);
    submission.mutable_request()->set_name(name);
    submission.mutable_request()->set_partitions("batch,gpu");
    return change_of(pb::Change::SUBMISSION, key, submission.SerializeAsString());
  }

  static pb::JobRecord waiting(std::uint32_t id, std::int64_t since = kNoon) {
    pb::JobRecord job;
    job.set_key(id + 100);
    job.set_id(id);
    job.set_submission_key(kAlices);
    job.set_state(pb::PENDING);
    job.set_submit_ms(since);
    job.set_eligible_ms(since);
    return job;
  }

  static pb::JobRecord started(pb::JobRecord job, std::int64_t at = kNoon, const char* node = "n1") {
    job.set_state(pb::RUNNING);
    job.set_start_ms(at);
    job.set_partition("batch");
    job.mutable_allocation()->add_shares()->set_node(node);
    job.mutable_allocation()->mutable_shares(0)->set_cpus(2);
    return job;
  }

  static pb::JobRecord ended(pb::JobRecord job, pb::JobState state, std::int64_t at = kNoon + kHour) {
    job.set_state(state);
    job.set_end_ms(at);
    return job;
  }

  static pb::Change put(const pb::JobRecord& job, pb::Change::Kind kind = pb::Change::JOB) {
    return change_of(kind, job.key(), job.SerializeAsString());
  }

  void record(const std::vector<pb::Change>& changes) {
    commit(changes);
    catch_up();
  }

  std::vector<std::string> ask_for(std::string_view jobs, bool every_attempt = false) {
    pb::HistoryQuery query;
    query.set_every_attempt(every_attempt);
    for (const auto word : model::split_job_list(jobs)) {
      *query.mutable_filter()->add_jobs() = must(model::parse_selector(word));
    }
    return ask(query);
  }

  std::vector<std::string> ask_where(const std::function<void(pb::JobFilter&)>& narrow) {
    pb::HistoryQuery query;
    narrow(*query.mutable_filter());
    return ask(query);
  }

  std::int64_t cpu_ms_in(std::int64_t hour) {
    return must(
        database("history.db")
            .integer(fmt::format(
                "SELECT sum(amount_ms) FROM hourly_usage WHERE tres = 'cpu' AND hour_ms = {}", hour)));
  }
};

}  // namespace allot::store
