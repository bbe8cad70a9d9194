#pragma once

#include <string>
#include <unordered_map>

#include "brief.pb.h"
#include "core/records.h"

namespace allot::core {

// Encodes BriefJobs, through one record and one submission that it uses again for each job.
class BriefPage {
 public:
  explicit BriefPage(Time now) : now_(now) {}

  // Returns the job's record, which may be added to until end_job().
  pb::JobRecord& begin_job(const Job& job);
  void end_job(JobId id);

  // The record of the job last ended: encoded, and its place. Later jobs may be added with the same.
  const std::string& last_record() const { return last_record_; }
  std::uint32_t last_place() const { return records_ - 1; }
  void add_job(JobId id, std::uint32_t priority, std::uint32_t place);

  std::size_t job_count() const { return jobs_.ids().size(); }
  std::size_t bytes() const { return encoded_.size(); }
  std::string take();

 private:
  std::uint64_t key_for(const Submission& submission);

  Time now_;
  pb::JobRecord record_;
  std::string last_record_;
  std::uint32_t records_ = 0;
  pb::Submission submission_;
  const Submission* last_submission_ = nullptr;          // It looks like `submission_`.
  std::unordered_map<std::string, std::uint64_t> keys_;  // Of the submissions written, by their encoding.
  std::string scratch_;
  std::string encoded_;  // The records and submissions...
  pb::BriefJobs jobs_;   // ...and the rest.
};

}  // namespace allot::core
