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
  EXPECT_THAT(refusal(R"("minimum_cpus":7,"tasks":2)"), testing::HasSubstr("fewer than 7"));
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

}  // namespace
}  // namespace allot::api::requests
