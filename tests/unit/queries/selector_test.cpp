#include "model/selector.h"

#include <gtest/gtest.h>

#include "model/job_facts.h"
#include "model/step.h"

namespace allot::model {
namespace {

TEST(Selector, ReadsWhatItWrites) {
  for (const char* text : {"12", "12_3", "12_[1-3,7]", "12+0", "12+1", "12.0", "12.batch", "12.extern",
                           "12.interactive", "12_3.1", "12_[1-3].batch", "12+1.0"}) {
    EXPECT_EQ(selector_label(parse_selector(text).value()), text);
  }
  const pb::JobSelector selector = parse_selector("12+1.batch").value();
  EXPECT_EQ(selector.id(), 12);
  EXPECT_EQ(selector.component(), 1);
  EXPECT_EQ(selector.step(), kBatchStep);
}

TEST(Selector, RefusesTheRest) {
  for (const char* text : {"", "0", ".0", "12.", "12.x", "12.0.0", "12.-1", "12.2147483648", "12+", "+1",
                           "12+1+1", "12+1_3", "12_3+1", "12+4294967295"}) {
    EXPECT_FALSE(parse_selector(text)) << text;
  }
  for (const char* text : {"12.0", "12_3.batch", "12+1.0"}) EXPECT_FALSE(parse_job_selector(text)) << text;
}

TEST(JobFacts, AComponentIsNamedAfterTheFirst) {
  pb::JobRecord job;
  job.set_id(13);
  job.set_het_id(12);
  job.set_component(1);
  EXPECT_EQ(job_label(job), "12+1");
}

TEST(JobFacts, AJumpOfTheClockIsNotRunTime) {
  pb::JobRecord job;
  job.set_state(pb::RUNNING);
  job.set_start_ms(1'000'000);
  job.set_time_limit_minutes(1);
  job.set_clock_shift_ms(600'000);
  const Time now = from_ms(1'610'000);
  EXPECT_EQ(run_time(job, now).count(), 10);
  EXPECT_EQ(end_time(job, now), from_ms(1'660'000));
}

}  // namespace
}  // namespace allot::model
