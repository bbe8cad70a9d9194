#pragma once

#include <algorithm>

#include "model/retention.h"
#include "store/archive.h"
#include "unit/store/history_fixture.h"

namespace allot::store {

class ArchiveTest : public HistoryTest {
 protected:
  static constexpr std::int64_t kDay = 24 * kHour;
  static constexpr std::int64_t kLater = kNoon + 10 * kDay;

  ArchiveTest() {
    give_out_keys_below(1'000'000);
    policy_.set_directory(folder_);
    std::filesystem::create_directory(folder_);
  }

  void give_out_keys_below(std::uint64_t key) {
    pb::Counters counters;
    counters.set_next_key(key);
    record({change_of(pb::Change::COUNTERS, 0, counters.SerializeAsString())});
  }

  // Archives and purges, after two days, the kinds that are named.
  void keep_briefly(std::string_view kinds, bool archive = true) {
    for (const model::RecordKind& kind : model::kRecordKinds) {
      if (kinds.find(kind.name) == std::string_view::npos) continue;
      must(model::read_age("48hours", *(policy_.*kind.mutable_rule)()));
      (policy_.*kind.mutable_rule)()->set_archive(archive);
    }
  }

  static pb::JobRecord done(std::uint32_t id, std::int64_t at = kNoon, std::uint64_t submission = kAlices) {
    pb::JobRecord job = ended(started(waiting(id, at), at), pb::COMPLETED, at + kHour);
    job.set_submission_key(submission);
    return job;
  }
  static pb::Change gone(const pb::JobRecord& job) {
    return change_of(pb::Change::JOB, job.key(), std::nullopt);
  }
  static pb::Change released(std::uint64_t submission) {
    return change_of(pb::Change::SUBMISSION, submission, std::nullopt);
  }

  // They end, and leave the queue.
  void pass(const std::vector<pb::JobRecord>& jobs) {
    std::vector<pb::Change> changes;
    for (const pb::JobRecord& job : jobs) changes.insert(changes.end(), {put(job), gone(job)});
    record(changes);
  }

  static pb::Change step_of(const pb::JobRecord& job, std::uint32_t number, std::int64_t end_ms) {
    pb::StepRecord step;
    step.set_job_key(job.key());
    step.set_step(number);
    step.set_state(pb::COMPLETED);
    step.set_start_ms(job.start_ms());
    step.set_end_ms(end_ms);
    return change_of(pb::Change::STEP, job.key() * 10 + number, step.SerializeAsString());
  }

  ArchiveSite site() { return {location_, "lab", writer_, take_turn_}; }
  Result<pb::ArchiveOutcome> purge(std::int64_t now = kLater) {
    return purge_history(site(), policy_, from_ms(now));
  }
  Result<pb::ArchiveOutcome> load(const std::string& path) { return load_archive(site(), path); }

  std::uint64_t load_all() {
    std::uint64_t loaded = 0;
    for (const std::string& path : files()) loaded += must(load(path)).loaded();
    return loaded;
  }

  std::vector<std::string> files() const {
    std::vector<std::string> paths;
    for (const auto& entry : std::filesystem::directory_iterator(folder_)) paths.push_back(entry.path());
    std::ranges::sort(paths);
    return paths;
  }

  std::int64_t rows_in(const std::string& table) {
    return must(database("history.db").integer("SELECT count(*) FROM " + table));
  }

  // Every row of these tables, in an order that does not depend on when it came.
  std::vector<std::string> contents(const std::vector<std::string>& tables) {
    std::vector<std::string> lines;
    sql::Database history = database("history.db");
    for (const std::string& table : tables) {
      sql::Statement select = must(history.prepare("SELECT * FROM " + table));
      for (sql::Rows rows = select.query(); rows.next();) {
        std::string& line = lines.emplace_back(table);
        for (int column = 0; column < rows.columns(); ++column) {
          const std::size_t type = rows.value(column).held.index();
          line += fmt::format("|{}:{}", type, rows.bytes(column));
        }
      }
    }
    std::ranges::sort(lines);
    return lines;
  }
  std::vector<std::string> totals() {
    return contents({"totals", "extra_totals", "hourly_load", "hourly_demand"});
  }

  std::string folder_ = root_ + "/archives";
  pb::ArchivePolicy policy_;
  std::function<Result<>(const ArchiveSite::Work&)> take_turn_ = [](const auto& work) { return work(); };
};

}  // namespace allot::store
