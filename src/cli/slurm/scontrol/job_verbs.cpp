// hold, release, requeue, suspend, resume, wait_job and write batch_script.

#include <fcntl.h>

#include "cli/slurm/scontrol/requests.h"
#include "cli/slurm/scontrol/verbs.h"
#include "cli/terminal.h"
#include "model/selector.h"

namespace allot::cli::scontrol {
namespace {

// Slurm's words, the job, and only then our explanation. An array's tasks come first instead.
std::string job_failure_line(std::string_view job, const Error& error) {
  if (job.find('_') != std::string_view::npos) return fmt::format("{}: {}", job, error.message);
  const std::string_view words = words_for(error.fault);
  const std::size_t cut =
      !words.empty() && error.message.starts_with(words) ? words.size() : error.message.size();
  return fmt::format("{} for job {}{}", error.message.substr(0, cut), job, error.message.substr(cut));
}

struct ActionWord {
  std::string_view name;
  Result<> (*apply)(pb::JobAction&, std::string_view value);
};

constexpr ActionWord kActionWords[] = {
    {"JobId|Job",
     [](pb::JobAction& action, std::string_view ids) { return add_jobs(*action.mutable_filter(), ids); }},
    {"JobName|Name",
     [](pb::JobAction& action, std::string_view name) -> Result<> {
       action.mutable_filter()->add_names(std::string(name));
       return {};
     }},
};

}  // namespace

Result<> add_jobs(pb::JobFilter& filter, std::string_view list) {
  const std::vector<std::string_view> ids = model::split_job_list(list);
  if (ids.empty()) return fail(Fault::invalid_job_id, "the id is empty");
  for (const std::string_view id : ids) {
    auto selector = model::parse_job_selector(id);
    if (!selector) return fail_because(Fault::other, job_failure_line(id, selector.error()));
    *filter.add_jobs() = std::move(*selector);
  }
  return {};
}

Result<pb::JobAction> parse_job_action(pb::JobAction::Verb verb, Arguments words) {
  pb::JobAction action;
  action.set_verb(verb);
  const bool requeues = verb == pb::JobAction::REQUEUE || verb == pb::JobAction::REQUEUE_HOLD;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    if (requeues && equals_any_case(word, "Incomplete")) {
      action.set_only_incomplete(true);
    } else if (equals == std::string::npos) {
      ALLOT_TRY(add_jobs(*action.mutable_filter(), word));
    } else if (const auto* key = find_keyword<ActionWord>(kActionWords, word.substr(0, equals))) {
      ALLOT_TRY(key->apply(action, word.substr(equals + 1)));
    } else {
      return fail(Fault::not_supported, "{}", word);
    }
  }
  if (action.filter().jobs().empty() == action.filter().names().empty()) {
    return fail(Fault::invalid_job_id, "give either job ids or JobName=NAME");
  }
  return action;
}

Result<pb::Outcomes> send_for_jobs(Session& session, pb::Request request) {
  ALLOT_ASSIGN(const pb::Reply reply, send_request(session, std::move(request), "scontrol: error"));
  std::vector<std::string> lines;
  for (const auto& entry : reply.outcomes().failures()) {
    lines.push_back(job_failure_line(entry.job(), model::to_error(entry.failure())));
  }
  if (!lines.empty()) return fail_because(Fault::other, join(lines, "\n"));
  return reply.outcomes();
}

Result<> act_on_jobs(Session& session, pb::JobAction::Verb verb, Arguments words) {
  pb::Request request;
  ALLOT_ASSIGN(*request.mutable_job_action(), parse_job_action(verb, words));
  ALLOT_TRY(send_for_jobs(session, std::move(request)));
  return {};
}

Result<> wait_for_job(Session& session, Arguments words) {
  const auto id = parse_number<std::uint32_t>(words[0]);
  if (!id) return fail("Invalid job_id {}", printable(words[0]));
  pb::Request request;
  request.mutable_watch()->set_job_id(*id);
  request.mutable_watch()->set_until(pb::Watch::READY);
  ALLOT_ASSIGN(const pb::Reply reply, send_request(session, std::move(request), "scontrol: error"));
  if (!reply.watched().is_ready()) return fail("scontrol: error: Job {} no longer running", *id);
  if (!session.modes.quiet) print_to_stderr(fmt::format("scontrol: Nodes are ready for job {}\n", *id));
  return {};
}

Result<> write_script(Session& session, Arguments words) {
  constexpr std::string_view kFailed = "job script retrieval failed";
  if (starts_with_any_case("config", words[0])) return fail(Fault::not_supported, "write config");
  if (!starts_with_any_case("batch_script", words[0])) return fail("invalid write argument:{}", words[0]);
  if (words.size() < 2) return fail("too few arguments for keyword:write");
  const auto job = model::parse_job_selector(words[1]);
  if (!job) return fail("{}: {}", kFailed, job.error().message);
  pb::Request request;
  *request.mutable_script_query()->mutable_job() = *job;
  ALLOT_ASSIGN(const pb::Reply reply, send_request(session, std::move(request), kFailed));

  const std::string path = words.size() > 2 ? words[2] : fmt::format("slurm-{}.sh", job->id());
  if (path == "-") {
    print(reply.script());
    return {};
  }
  const Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) return fail_errno(fmt::format("failed to open file `{}`", path));
  if (const auto written = write_all(file.get(), reply.script()); !written) {
    return fail("{}: {}", path, written.error().message);
  }
  if (!session.modes.quiet) print(fmt::format("batch script for job {} written to {}\n", job->id(), path));
  return {};
}

}  // namespace allot::cli::scontrol
