#include "filter/script.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/time.h"
#include "filter/spellings.h"
#include "model/selector.h"

namespace allot::filter {
namespace {

constexpr std::size_t kMostLuaBytes = 4 * limits::kMiB;

// The message may quote a user's text, and goes to a log and a terminal.
Failed script_fault(std::string message) {
  std::ranges::replace_if(message, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
  log::error("{}", message);
  return fail_because(Fault::refused_by_filter, message);
}

// The script is to see the limit that results, not the change.
pb::JobUpdate update_for(const pb::JobRecord& job, pb::JobUpdate update) {
  update.clear_filter();
  const std::int64_t change = update.time_limit_change_minutes();
  const std::int64_t current = job.time_limit_minutes();
  if (update.has_time_limit_change_minutes() && current != kUnlimited && change > -current &&
      change < kNoValue - current) {
    update.mutable_patch()->set_time_limit_minutes(static_cast<std::uint32_t>(current + change));
    update.clear_time_limit_change_minutes();
  }
  return update;
}

// A user's priority of 0 is a hold of their own. One that the script sets is an administrator's.
void mark_own_hold(pb::JobRequest& request) {
  if (!request.has_priority() || request.priority() != 0) return;
  request.set_hold(true);
  request.clear_priority();
}

}  // namespace

Script::Script(std::string path, std::size_t memory_bytes, Ask ask)
    : path_(std::move(path)), memory_bytes_(memory_bytes), ask_(std::move(ask)) {}

pb::FilterRuling Script::rule(pb::FilterCall call) {
  line_ = 0;
  pb::FilterRuling ruling;
  if (call.has_submit()) ruling.mutable_submit()->Swap(call.mutable_submit());
  Session session{call, ask_};
  Result<> outcome = load(session);
  if (outcome && call.has_submit()) outcome = rule_on_submission(session, *ruling.mutable_submit());
  if (outcome && call.has_update()) rule_on_update(session, ruling);
  if (!outcome) {
    ruling.clear_submit();
    *ruling.mutable_refusal() = model::to_failure(outcome.error());
  }
  ruling.mutable_notes()->Add(session.notes.begin(), session.notes.end());
  if (interpreter_ && interpreter_->has_run_out_of_memory()) interpreter_.reset();
  return ruling;
}

Result<> Script::load(Session& session) {
  Result<std::string> text = read_file(path_, kMostLuaBytes);
  if (!text) return script_fault(text.error().message);
  if (interpreter_ && *text == text_) return {};
  text_ = std::move(*text);
  const Result<> loaded = interpreter_.emplace(path_, memory_bytes_, line_).load(text_, session);
  if (loaded) return {};
  interpreter_.reset();
  return script_fault(loaded.error().message);
}

Result<> Script::run(Session& session, Draft& draft) {
  session.draft = &draft;
  const Result<std::int64_t> code = interpreter_->call(session);
  session.draft = nullptr;
  if (!code) return script_fault(code.error().message);
  if (*code != 0) return Failed(Error{Fault::refused_by_filter, words_for_code(*code)});
  return {};
}

Result<> Script::rule_on_submission(Session& session, pb::Submit& submit) {
  bool is_script_changed = false;
  for (int place = 0; place <= submit.components_size(); ++place) {
    Draft draft{.request = place == 0 ? *submit.mutable_request() : *submit.mutable_components(place - 1),
                .subject = session.call.subjects(0),
                .submit = &submit,
                .component = submit.components().empty() ? kNoValue : place};
    mark_own_hold(draft.request);
    ALLOT_TRY(run(session, draft));
    is_script_changed |= draft.is_script_changed;
  }
  if (!is_script_changed) submit.clear_script();
  if (!session.is_environment_changed) submit.clear_environment();
  return {};
}

void Script::rule_on_update(Session& session, pb::FilterRuling& ruling) {
  for (const pb::FilterCall::Subject& subject : session.call.subjects()) {
    pb::FilterRuling::Patch& patch = *ruling.add_patches();
    patch.set_submission_key(subject.job().submission_key());
    patch.set_has_started(subject.job().state() != pb::PENDING);
    pb::JobUpdate& update = *patch.mutable_update() = update_for(subject.job(), session.call.update());
    Draft draft{.request = *update.mutable_patch(), .subject = subject, .update = &update};
    if (const Result<> outcome = run(session, draft); !outcome)
      *patch.mutable_refusal() = model::to_failure(outcome.error());
  }
}

}  // namespace allot::filter
