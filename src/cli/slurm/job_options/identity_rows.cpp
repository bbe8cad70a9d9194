#include "base/text.h"
#include "cli/slurm/job_options/setters.h"
#include "model/mail.h"

namespace allot::cli::job_options {
namespace {

// Repeats add up. Slurm takes a list so long as it knows one of the words, and scripts have come to rely on
// it.
Result<> add_mail_events(JobOptions& options, std::string_view value) {
  std::uint32_t events = options.request.mail_events();
  bool any_known = false;
  bool silenced = false;
  for (const std::string_view word : split_list(value)) {
    const auto* event = std::ranges::find_if(
        model::kMailEvents, [&](const auto& known) { return equals_any_case(known.first, word); });
    if (event == std::end(model::kMailEvents)) {
      options.warnings.push_back(fmt::format("'{}' is not a mail type, and is ignored", word));
      continue;
    }
    any_known = true;
    silenced |= event->second == 0;
    events |= event->second;
  }
  if (!any_known) return fail("expected events such as BEGIN, END, FAIL, TIME_LIMIT, ALL or NONE");
  options.request.set_mail_events(silenced ? 0 : events);
  return {};
}

constexpr Row kIdentityRows[] = {
    {{"job-name", 'J', "NAME", "SBATCH_JOB_NAME", "name the job"}, verbatim<&pb::JobRequest::mutable_name>},
    {{"account", 'A', "NAME", "SBATCH_ACCOUNT", "the account to charge"},
     verbatim<&pb::JobRequest::mutable_account>},
    {{"qos", 'q', "NAME", "SBATCH_QOS", "the quality of service"}, verbatim<&pb::JobRequest::mutable_qos>},
    {{"wckey", 0, "KEY", "SBATCH_WCKEY", "the workload key"}, verbatim<&pb::JobRequest::mutable_wckey>},
    {{"comment", 0, "TEXT", "", "a note that is kept with the job"},
     verbatim<&pb::JobRequest::mutable_comment>},
    {{"extra", 0, "TEXT", "", "a second such note"}, verbatim<&pb::JobRequest::mutable_extra>},
    {{"mail-type", 0, "EVENTS", "", "send mail on BEGIN, END, FAIL, REQUEUE, TIME_LIMIT, ALL, ..."},
     add_mail_events},
    {{"mail-user", 0, "ADDRESS", "", "where to send it"}, verbatim<&pb::JobRequest::mutable_mail_user>},
    {{"uid", 0, "USER"}},
    {{"gid", 0, "GROUP"}},
    {{"mcs-label", 0, "LABEL"}},
};

}  // namespace

std::span<const Row> identity_rows() { return kIdentityRows; }

}  // namespace allot::cli::job_options
