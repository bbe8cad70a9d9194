// Submissions and updates.

#include <algorithm>

#include "api/requests/job_draft.h"
#include "api/requests/requests.h"
#include "api/requests/values.h"
#include "base/hostlist.h"
#include "base/limits.h"
#include "cli/slurm/job_options/context.h"
#include "cli/slurm/job_options/dialect.h"
#include "cli/slurm/sbatch/components.h"
#include "cli/slurm/sbatch/script.h"

namespace allot::api::requests {

struct SubmitBody {
  std::string script;
  std::vector<JobDraft> components;
};

namespace {

using cli::job_options::JobOptions;

Result<> read_components(SubmitBody& body, const In& in) {
  const std::vector<In> items = in.items();
  if (!items.empty() && !body.components.empty()) return fail("give `job` or `jobs`, not both");
  if (items.size() > limits::kComponents)
    return fail(Fault::too_large, "the job has {} components, and the limit is {}", items.size(),
                limits::kComponents);
  for (const In& item : items) ALLOT_TRY(read_job(item, body.components.emplace_back()));
  return {};
}

constexpr Schema kJobForms = list_of(kJobForm);

constexpr Entry<SubmitBody> kSubmitEntries[] = {
    {"script", kText, "In place of the job's own `script`",
     [](SubmitBody& body, const In& in) { return read_text(in, body.script); }},
    {"job", kJobForm, "The job", read_components},
    {"jobs", kJobForms, "The components of a heterogeneous job. The first has the script", read_components},
};

Result<> check_owner(const JobDraft& draft, const Sender& sender) {
  if (!draft.user.empty() && draft.user != sender.user && draft.user != std::to_string(sender.uid))
    return fail(Fault::access_denied, "user_id: a job belongs to the user whose token submits it, {}",
                sender.user);
  if (!draft.group.empty() && draft.group != sender.group && draft.group != std::to_string(sender.gid))
    return fail(Fault::not_supported, "group_id: a job has its user's own group, {}", sender.group);
  return {};
}

Result<> finish_component(JobDraft& draft, JobDraft& first) {
  pb::Invocation& process = draft.invocation();
  if (!process.has_work_dir()) process.set_work_dir(first.invocation().work_dir());
  if (process.work_dir().empty()) return fail("current_working_directory is required");
  process.set_submit_dir(process.work_dir());
  if (draft.request().name().empty())
    draft.request().set_name(&draft == &first ? "rest" : first.request().name());
  if (draft.hold == true) draft.request().set_hold(true);
  return complete(draft.options);
}

// The controller bounds each host list, and says what else is wrong with one.
Result<> check_host_lists(std::vector<JobDraft>& components) {
  if (components.size() == 1) return {};
  std::size_t total = 0;
  for (JobDraft& draft : components) {
    const pb::Resources& wanted = draft.request().resources();
    for (const std::string& list : {wanted.required_nodes(), wanted.excluded_nodes()}) {
      if (const auto names = expand_hostlist(list)) total += names->size();
    }
    if (total > limits::kHostListNames)
      return fail("the components' host lists are over the limit of {} names", limits::kHostListNames);
  }
  return {};
}

Result<std::string> choose_script(SubmitBody& body, std::vector<std::string>& warnings) {
  std::string& own = body.components[0].script;
  if (!own.empty() && !body.script.empty() && own != body.script)
    return fail("script: there are two, and they differ");
  std::string script = own.empty() ? std::move(body.script) : own;
  if (const Result<> checked = cli::sbatch::check_script(script); !checked)
    return in_field("script", checked.error());
  if (script.find("\n#SBATCH") != std::string::npos)
    warnings.emplace_back("#SBATCH lines have no effect here: give their options as fields of the job");
  const JobDraft& first = body.components[0];
  if (std::ranges::any_of(body.components, [&](const JobDraft& draft) {
        return (!draft.script.empty() && draft.script != script) ||
               (draft.environment && draft.environment != first.environment);
      })) {
    warnings.emplace_back("only the first component's script and environment count");
  }
  return script;
}

Result<std::string> environment_block(JobOptions& options,
                                      const std::optional<std::vector<std::string>>& given) {
  std::vector<std::string_view> entries;
  if (given) entries.assign(given->begin(), given->end());
  if (!given || std::ranges::count(entries, "SLURM_GET_USER_ENV=1") > 0)
    options.request.mutable_invocation()->set_login_environment(true);
  return job_environment(options, entries);
}

}  // namespace

constinit const Form<SubmitBody> kSubmitForm{"job_submit_req", kSubmitEntries};

Result<Submission> read_submission(const In& body, const Sender& sender) {
  SubmitBody read;
  ALLOT_TRY(read_form(kSubmitForm, body, read));
  if (read.components.empty()) return fail("the body has neither `job` nor `jobs`");
  ALLOT_TRY(check_host_lists(read.components));
  Submission made;
  ALLOT_ASSIGN(*made.submit.mutable_script(), choose_script(read, made.warnings));
  std::vector<JobOptions> components;
  for (JobDraft& draft : read.components) {
    ALLOT_TRY(check_owner(draft, sender));
    ALLOT_TRY(finish_component(draft, read.components[0]));
    components.push_back(draft.options);
  }
  cli::sbatch::gather_into_first(components);
  ALLOT_ASSIGN(*made.submit.mutable_environment(),
               environment_block(components[0], read.components[0].environment));
  for (const JobOptions& component : components) ALLOT_TRY(add_component(made.submit, component));
  std::ranges::move(components[0].warnings, std::back_inserter(made.warnings));
  return made;
}

Result<JobChange> read_job_change(const In& body, std::uint32_t job_id) {
  JobDraft draft{.is_update = true, .job_id = job_id};
  ALLOT_TRY(read_job(body, draft));
  JobChange change{.warnings = std::move(draft.options.warnings)};
  if (draft.hold) change.hold.emplace().set_verb(*draft.hold ? pb::JobAction::HOLD : pb::JobAction::RELEASE);
  if (draft.request().ByteSizeLong() > 0 || draft.update.has_end_ms()) {
    *draft.update.mutable_patch() = std::move(draft.request());
    change.update = std::move(draft.update);
  }
  if (!change.update && !change.hold) return fail("No changes specified");
  return change;
}

}  // namespace allot::api::requests
