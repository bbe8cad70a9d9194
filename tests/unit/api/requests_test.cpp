#include "api/requests/requests.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "api/requests/job_draft.h"

namespace allot::api::requests {
namespace {

Result<Submission> submission(std::string_view fields) {
  const std::string body =
      fmt::format(R"({{"job":{{"script":"#!/bin/sh","current_working_directory":"/w",{}}}}})", fields);
  return read_submission(In::parse(body).value(), {1000, 100, "ann", "users"});
}

pb::JobRequest accepted(std::string_view fields) {
  const auto made = submission(fields);
  EXPECT_TRUE(made) << made.error().message;
  return made ? made->submit.request() : pb::JobRequest();
}

std::string refusal(std::string_view fields) {
  const auto made = submission(fields);
  return made ? "accepted" : made.error().message;
}

Result<JobChange> change(std::string_view body) { return read_job_change(In::parse(body).value(), 7); }

std::string kill_refusal(std::string_view body) {
  const auto actions = read_kill(In::parse(body).value());
  return actions ? "accepted" : actions.error().message;
}

std::string repeated(std::string_view item, int times) {
  std::string list(item);
  for (int count = 1; count < times; ++count) list += fmt::format(",{}", item);
  return list;
}

TEST(JobDescription, EveryFieldTakesAnyValueOrNamesItself) {
  for (const JobEntry& entry : kJobForm.rows) {
    for (const char* value :
         {"1", "true", R"("1")", R"("gres/gpu=1")", R"(["none"])", R"({"infinite":true})", "-1"}) {
      JobDraft draft;
      const Result<> read =
          read_job(In::parse(fmt::format(R"({{"{}":{}}})", entry.path, value)).value(), draft);
      if (!read) {
        EXPECT_THAT(read.error().message, testing::HasSubstr(entry.path)) << value;
      }
    }
  }
}

TEST(JobDescription, ZerosAndEmptyTextsAskForNothing) {
  const pb::JobRequest job = accepted(
      R"("tasks":0,"partition":"","minimum_nodes":0,"begin_time":0,"tres_per_job":"","reboot":false,"x11":[],"job_id":0)");
  EXPECT_EQ(job.resources().ByteSizeLong(), 0);
  EXPECT_FALSE(job.has_partitions() || job.has_begin_ms());
  EXPECT_TRUE(accepted(R"("memory_per_node":0)").resources().has_memory_per_node_mib());
  EXPECT_TRUE(accepted(R"("requeue":false)").has_requeue());
  EXPECT_FALSE(accepted(R"("time_minimum":0)").has_time_min_minutes());
  EXPECT_FALSE(accepted(R"("nice":"")").has_nice());
  EXPECT_EQ(refusal(R"("profile":["NOT_SET"])"), "accepted");
}

TEST(JobDescription, NoMemoryGivesWayToAnAmount) {
  const auto wanted = [](std::string_view fields) {
    const pb::Resources asked = accepted(fields).resources();
    return fmt::format("{} {}",
                       asked.has_memory_per_node_mib() ? std::to_string(asked.memory_per_node_mib()) : "-",
                       asked.has_memory_per_cpu_mib() ? std::to_string(asked.memory_per_cpu_mib()) : "-");
  };
  EXPECT_EQ(wanted(R"("memory_per_node":100,"memory_per_cpu":0)"), "100 -");
  EXPECT_EQ(wanted(R"("memory_per_node":0,"memory_per_cpu":100)"), "- 100");
  EXPECT_EQ(wanted(R"("memory_per_node":0,"memory_per_cpu":0)"), "0 -");
}

TEST(JobDescription, BoundsWhatItsListsStandFor) {
  EXPECT_EQ(accepted(R"("nodes":"1-4096:1")").resources().node_counts_size(), 4096);
  EXPECT_THAT(refusal(R"("nodes":"1-4096:1,1")"), testing::HasSubstr("the limit is 4096"));
}

TEST(JobDescription, ReadsEachSpellingOfGpus) {
  EXPECT_EQ(accepted(R"("tres_per_job":"gres:gpu:amd:4")").resources().gpus(), "amd:4");
  EXPECT_EQ(accepted(R"("tres_per_node":"gres/gpu=2,gres/nic")").resources().gres(), "gpu:2,nic");
  EXPECT_EQ(accepted(R"("memory_per_tres":"gres/gpu:2048")").resources().memory_per_gpu_mib(), 2048);
  EXPECT_THAT(refusal(R"("tres_per_job":"license/a=1")"), testing::HasSubstr("only gres/gpu"));
}

TEST(JobDescription, GetsEnoughTasksForItsCpus) {
  EXPECT_EQ(accepted(R"("minimum_cpus":7,"cpus_per_task":2)").resources().tasks(), 4);
  EXPECT_FALSE(accepted(R"("minimum_cpus":2,"cpus_per_task":2)").resources().has_tasks());
  EXPECT_EQ(accepted(R"("minimum_cpus":4,"tasks_per_node":2)").resources().tasks(), 4);
}

TEST(JobDescription, GetsCpusByTheNodeIfItsTasksAreFixed) {
  const auto shape = [](std::string_view fields) {
    const pb::Resources asked = accepted(fields).resources();
    return fmt::format("{} tasks, {} CPUs", asked.tasks(), asked.min_cpus_per_node());
  };
  EXPECT_EQ(shape(R"("minimum_cpus":4,"tasks":1)"), "1 tasks, 4 CPUs");
  EXPECT_EQ(shape(R"("minimum_cpus":7,"tasks":2,"tasks_per_node":1)"), "2 tasks, 4 CPUs");
  EXPECT_EQ(shape(R"("minimum_cpus":2,"nodes":"1","tasks_per_node":1)"), "0 tasks, 2 CPUs");
  EXPECT_EQ(shape(R"("minimum_cpus":4,"tasks":1,"minimum_cpus_per_node":8)"), "1 tasks, 8 CPUs");
}

TEST(JobDescription, JoinsTheFieldsOfAWarning) {
  const pb::WarningSignal warning =
      accepted(R"("kill_warning_signal":"TERM","kill_warning_delay":90,"kill_warning_flags":["BATCH_JOB"])")
          .warning();
  EXPECT_EQ(std::tuple(warning.number(), warning.seconds_before_end(), warning.batch_shell()),
            std::tuple(15, 90, true));
}

TEST(JobDescription, RefusesFieldsThatContradictEachOther) {
  EXPECT_THAT(refusal(R"("memory_per_node":1,"memory_per_cpu":1)"),
              testing::StartsWith("job: memory_per_cpu:"));
  EXPECT_THAT(refusal(R"("minimum_nodes":3,"maximum_nodes":2)"), testing::StartsWith("job: maximum_nodes:"));
  EXPECT_THAT(refusal(R"("hold":true,"priority":{"infinite":true})"), testing::StartsWith("job: priority:"));
  EXPECT_THAT(refusal(R"("hold":false,"priority":0)"), testing::StartsWith("job: priority:"));
  EXPECT_TRUE(accepted(R"("hold":true,"priority":0)").hold());
}

TEST(JobDescription, OpensNoFileThatItNames) {
  const pb::Resources wanted =
      accepted(R"("required_nodes":"/etc/passwd","excluded_nodes":["/etc/passwd"])").resources();
  EXPECT_EQ(wanted.required_nodes(), "/etc/passwd");
  EXPECT_EQ(wanted.excluded_nodes(), "/etc/passwd");
}

TEST(JobDescription, HasOnlyTheEnvironmentThatItIsGiven) {
  EXPECT_EQ(submission(R"("environment":["A=b=c"])").value().submit.environment(), std::string("A=b=c\0", 6));
  EXPECT_FALSE(accepted(R"("environment":[])").invocation().login_environment());
  EXPECT_TRUE(accepted(R"("name":"x")").invocation().login_environment());
  EXPECT_THAT(refusal(R"("environment":["A"])"), testing::HasSubstr("not NAME=value"));
}

TEST(JobUpdate, ClearsWhatItCanAndWarnsOfTheRest) {
  const JobChange made =
      change(R"({"begin_time":0,"deadline":0,"tres_per_job":"","tasks":0,"cpus_per_tres":""})").value();
  const pb::JobRequest patch = made.update.value_or(pb::JobUpdate()).patch();
  EXPECT_TRUE(patch.has_begin_ms() && patch.has_deadline_ms() && patch.resources().has_gpus());
  EXPECT_THAT(made.warnings,
              testing::ElementsAre(testing::StartsWith("tasks:"), testing::StartsWith("cpus_per_tres:")));
}

TEST(JobUpdate, TakesOnlyItsOwnIdAndNoTotalOfCpus) {
  EXPECT_TRUE(change(R"({"job_id":7,"name":"x"})"));
  EXPECT_FALSE(change(R"({"job_id":8,"name":"x"})"));
  EXPECT_FALSE(change(R"({"minimum_cpus":4})"));
}

TEST(Cancellation, RefusesEachEmptyFilterByName) {
  for (const char* field : {"jobs", "user_id", "job_name", "job_state", "account", "partition", "qos",
                            "reservation", "wckey", "nodes"}) {
    for (const char* value : {"null", R"("")", "[]", R"({"set":false})"}) {
      EXPECT_EQ(kill_refusal(fmt::format(R"({{"user_name":"0","{}":{}}})", field, value)),
                fmt::format("{}: a filter may not be empty", field));
    }
  }
  EXPECT_EQ(kill_refusal(R"({"user_id":0,"signal":null,"flags":null})"), "accepted");
}

TEST(Cancellation, BoundsItsLists) {
  for (const char* field : {"jobs", "account", "nodes"}) {
    EXPECT_EQ(kill_refusal(fmt::format(R"({{"{}":["{}"]}})", field, repeated("9", 10'000))), "accepted");
    EXPECT_THAT(kill_refusal(fmt::format(R"({{"{}":["9","{}"]}})", field, repeated("9", 10'000))),
                testing::HasSubstr("the limit is 10000"));
  }
  EXPECT_THAT(kill_refusal(R"({"nodes":"n[0-10000]"})"), testing::HasSubstr("the limit is 10000"));
  EXPECT_EQ(kill_refusal(R"({"jobs":["9_[1-99:2]","8_[0-4000000]"]})"), "accepted");
  EXPECT_THAT(kill_refusal(R"({"jobs":["9_[0-100000:2]","8_[0-100000:2]"]})"),
              testing::HasSubstr("with a step"));
}

TEST(Booking, LooksUpMembersOnlyForAnOperator) {
  const auto booking = [](std::string_view users) {
    return read_reservation(In::parse(fmt::format(R"({{"users":"{}"}})", users)).value(), {});
  };
  const pb::ReservationChange unknown = booking("no such user").value();
  EXPECT_EQ(check_members(unknown, false).error().fault, Fault::access_denied);
  EXPECT_EQ(check_members(unknown, true).error().fault, Fault::invalid_user);
  EXPECT_FALSE(booking(repeated("root", 10'001)));
}

}  // namespace
}  // namespace allot::api::requests
