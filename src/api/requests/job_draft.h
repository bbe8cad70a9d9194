#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/form.h"
#include "cli/slurm/job_options/job_options.h"
#include "client.pb.h"

// Slurm's job_desc_msg, most of whose fields do what an option of sbatch does.
namespace allot::api::requests {

struct JobDraft {
  bool is_update = false;
  cli::job_options::JobOptions options;
  std::map<std::string_view, std::string_view> decided;  // The option that decided each matter.

  // Of a submission.
  std::string script;
  std::optional<std::vector<std::string>> environment;
  std::string user;
  std::string group;
  std::string warning_flags;
  std::string warning_delay;

  // Of an update.
  std::uint32_t job_id = 0;
  pb::JobUpdate update;
  std::optional<bool> hold;

  Result<> choose(std::string_view option, std::string_view value);
  Result<> pass_over(
      std::string_view field);  // One that is blank and cannot be cleared. An update warns of it.

  pb::JobRequest& request() { return options.request; }
  pb::Resources& resources() { return *options.request.mutable_resources(); }
  pb::Invocation& invocation() { return *options.request.mutable_invocation(); }
};

struct JobEntry : Property {
  enum Use : std::uint8_t { always, at_submission, in_update };
  using Read = Result<> (*)(JobDraft&, const In&);

  constexpr JobEntry(std::string_view name, const Schema& schema, Use when, std::string_view words,
                     const char* like)
      : Property{name, &schema, words}, use(when), option(like) {}
  constexpr JobEntry(std::string_view name, const Schema& schema, Use when, std::string_view words,
                     Read reader)
      : Property{name, &schema, words}, use(when), read(reader) {}
  constexpr JobEntry(std::string_view name) : Property{name} {}  // Refused.

  Use use = always;
  std::string_view option;
  Read read = nullptr;
};

extern const Table<JobEntry> kJobForm;

Result<> read_job(const In& description, JobDraft& draft);

}  // namespace allot::api::requests
