#include "core/mail.h"

#include <algorithm>

#include "base/text.h"
#include "core/arrays.h"
#include "core/job_variables.h"

namespace allot::core {
namespace {

constexpr std::pair<pb::MailEvent, std::string_view> kMailTypes[] = {
    {pb::MAIL_BEGIN, "Began"},
    {pb::MAIL_END, "Ended"},
    {pb::MAIL_FAIL, "Failed"},
    {pb::MAIL_REQUEUE, "Requeued"},
    {pb::MAIL_INVALID_DEPEND, "Invalid dependency"},
    {pb::MAIL_TIME_LIMIT, "Reached time limit"},
    {pb::MAIL_TIME_LIMIT_90, "Reached 90% of time limit"},
    {pb::MAIL_TIME_LIMIT_80, "Reached 80% of time limit"},
    {pb::MAIL_TIME_LIMIT_50, "Reached 50% of time limit"},
};

std::string subject_line(const State& state, const Job& job, pb::MailEvent event, std::string_view type,
                         bool is_summary) {
  const pb::JobRecord& record = job.record();
  std::string name = job.request().name();
  std::ranges::replace_if(name, [](unsigned char c) { return c < ' '; }, ' ');
  if (is_summary) {
    std::string subject =
        fmt::format("Slurm Array Summary Job_id={0}_* ({0}) Name={1} {2}", record.array_id(), name, type);
    if (event != pb::MAIL_END && event != pb::MAIL_FAIL) return subject;
    const std::uint32_t worst = exit_status_of(state, *job.array);
    return fmt::format("{}, {}, MaxExitCode {}", subject, worst == 0 ? "COMPLETED" : "Mixed", worst);
  }
  const std::string who =
      job.array == nullptr ? fmt::format("Job_id={}", record.id())
                           : fmt::format("Array Task Job_id={} ({})", model::job_label(record), record.id());
  std::string subject = fmt::format("Slurm {} Name={} {}", who, name, type);
  if (event == pb::MAIL_BEGIN) {
    const auto queued = whole_seconds(state.now) - whole_seconds(from_ms(record.submit_ms()));
    return fmt::format("{}, Queued time {}", subject, format_long_duration(queued));
  }
  if (event != pb::MAIL_INVALID_DEPEND)
    subject += ", Run time " + format_long_duration(model::run_time(record, state.now));
  if (event != pb::MAIL_END && event != pb::MAIL_FAIL) return subject;
  return fmt::format("{}, {}, ExitCode {}", subject, model::state_name(record.state()),
                     record.batch_result().exit_code());
}

}  // namespace

void send_mail(State& state, const Job& job, pb::MailEvent event) {
  const std::uint32_t wanted = job.request().mail_events();
  if (wanted == 0) return;
  const bool is_milestone = event == pb::MAIL_BEGIN || event == pb::MAIL_END;
  const bool is_summary = job.array != nullptr && is_milestone && (wanted & pb::MAIL_ARRAY_TASKS) == 0;
  if (is_summary && (event == pb::MAIL_BEGIN ? job.array->record.begun() : !job.array->is_finished())) return;
  if (event == pb::MAIL_END && (wanted & pb::MAIL_FAIL) != 0) {
    const pb::JobState ending = job.record().state();
    const bool failed = is_summary ? exit_status_of(state, *job.array) != 0
                                   : ending != pb::COMPLETED && ending != pb::CANCELLED;
    if (failed) event = pb::MAIL_FAIL;
  }
  if ((wanted & event) == 0) return;

  const std::string_view type =
      std::ranges::find(kMailTypes, event, &std::pair<pb::MailEvent, std::string_view>::first)->second;
  Mail mail{job.request().mail_user(), subject_line(state, job, event, type, is_summary),
            job_variables(state, job).entries()};
  if (mail.recipient.empty()) mail.recipient = job.submission->record().user();
  const std::string& domain = state.settings().mail_domain;
  if (!domain.empty() && mail.recipient.find('@') == std::string::npos) mail.recipient += "@" + domain;
  const pb::StepResult& result = job.record().batch_result();
  mail.variables.insert(
      mail.variables.end(),
      {fmt::format("SLURM_JOB_MAIL_TYPE={}", type),
       fmt::format("SLURM_JOB_STATE={}", model::state_name(job.record().state())),
       fmt::format("SLURM_JOB_RUN_TIME={}", format_long_duration(model::run_time(job.record(), state.now))),
       fmt::format("SLURM_JOB_EXIT_CODE2={}:{}", result.exit_code(), result.signal()),
       fmt::format("SLURM_JOB_WORK_DIR={}", job.request().invocation().work_dir())});
  state.effects.emplace_back(std::move(mail));
}

bool is_safe_recipient(std::string_view recipients) {
  return std::ranges::all_of(split_list(recipients), [](std::string_view address) {
    return address[0] != '-' && address[0] != '+' && address[0] != '.' &&
           std::ranges::all_of(address, [](unsigned char c) {
             return std::isalnum(c) != 0 ||
                    std::string_view("@._+-=%'").find(static_cast<char>(c)) != std::string_view::npos;
           });
  });
}

}  // namespace allot::core
