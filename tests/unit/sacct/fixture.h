#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/text.h"
#include "cli/slurm/sacct/report.h"
#include "cli/slurm/sacct/selection.h"

namespace allot::cli::sacct {

inline constexpr std::int64_t kNow = 2'000'000'000'000;
inline constexpr std::int64_t kMinute = 60'000;

inline Result<Settings> settings_for(std::string_view command_line) {
  std::vector<std::string> words;
  for (const std::string_view word : split(command_line, ' ')) words.emplace_back(word);
  Settings settings{.now = from_ms(kNow)};
  ALLOT_TRY(option_table().parse(words, settings));
  return settings;
}

inline pb::HistoryQuery query_for(std::string_view command_line, Uid caller = Uid{1000}) {
  return make_query(settings_for(command_line).value(), caller).value();
}

class SacctTest : public testing::Test {
 protected:
  SacctTest() {
    reply_.set_now_ms(kNow);
    submission().set_key(1);
    submission().set_user("alice");
    submission().set_uid(1000);
    submission().mutable_request()->set_name("simulation_of_weather");
  }

  pb::Submission& submission() {
    auto& all = *reply_.mutable_job_page()->mutable_submissions();
    return all.empty() ? *all.Add() : all[0];
  }

  // Submitted ten minutes ago, and unless it is pending, started nine minutes ago.
  pb::JobRecord& add(std::uint32_t id, pb::JobState state) {
    pb::JobRecord& job = *reply_.mutable_job_page()->add_jobs();
    job.set_id(id);
    job.set_key(id);
    job.set_submission_key(1);
    job.set_state(state);
    job.set_submit_ms(kNow - 10 * kMinute);
    job.set_eligible_ms(job.submit_ms());
    if (state == pb::PENDING) return job;
    job.set_start_ms(kNow - 9 * kMinute);
    if (state != pb::RUNNING) job.set_end_ms(kNow - 4 * kMinute);
    for (const char* node : {"n1", "n2"}) {
      pb::NodeShare& share = *job.mutable_allocation()->add_shares();
      share.set_node(node);
      share.set_cpus(2);
      share.set_memory_mib(1536);
    }
    return job;
  }

  Result<std::string> try_show(std::string_view command_line) {
    ALLOT_ASSIGN(const Settings settings, settings_for(command_line));
    ALLOT_ASSIGN(const Table table, Table::choose(settings));
    ALLOT_ASSIGN(const pb::HistoryQuery query, make_query(settings, kRoot));
    Report report(settings, query, table);
    for (const pb::Reply& page : earlier_pages_) ALLOT_TRY(report.add_page(page));
    ALLOT_TRY(report.add_page(reply_));
    std::string text;
    report.write([&](std::string_view more) { text += more; });
    return text;
  }

  std::string show(std::string_view command_line) {
    const auto text = try_show(command_line);
    return text ? *text : text.error().message;
  }

  std::vector<pb::Reply> earlier_pages_;
  pb::Reply reply_;
};

}  // namespace allot::cli::sacct
