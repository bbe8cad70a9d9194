#pragma once

#include <string>
#include <string_view>

#include "base/options.h"
#include "cli/about.h"
#include "cli/client.h"
#include "cli/slurm/scontrol/keywords.h"

// What scontrol can be told to do. A verb's error is printed as it is, and makes the exit status 1.
namespace allot::cli::scontrol {

// Set by the options, and in interactive use by verbs of the same names.
struct Modes {
  bool all = false;
  bool details = false;
  bool future = false;
  bool json = false;
  bool one_line = false;
  bool quiet = false;
  std::string cluster;
  Topic topic = Topic::none;
};

struct Session {
  Client client;
  Modes modes;
  int status = 0;
  bool ended = false;
};

Result<> act_on_jobs(Session& session, pb::JobAction::Verb verb, Arguments words);
Result<> write_script(Session& session, Arguments words);
Result<> wait_for_job(Session& session, Arguments words);
Result<> list_pids(Session& session, Arguments words);

Result<> create_entity(Session& session, Arguments words);
Result<> update_entity(Session& session, Arguments words);
Result<> delete_entity(Session& session, Arguments words);
Result<> change_reservation(Session& session, pb::PartitionChange::Verb verb,
                            std::span<const Assignment> assignments);

Result<> ping(Session& session, Arguments words);
Result<> take_over(Session& session, Arguments words);
Result<> reconfigure(Session& session, Arguments words);
Result<> issue_token(Session& session, Arguments words);

// Sends a request. Slurm words a failure as `prefix: cause`.
Result<pb::Reply> send_request(Session& session, pb::Request request, std::string_view prefix);

// Sends a job action or update, and fails with a line for each job that it failed for.
Result<pb::Outcomes> send_for_jobs(Session& session, pb::Request request);

}  // namespace allot::cli::scontrol
