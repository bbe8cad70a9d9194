// Passes submissions and updates through job_submit.lua on their way to the core.

#include "controller/controller.h"
#include "model/selector.h"

namespace allot::controller {
namespace {

void apply_ruling(pb::FilterRuling& ruling, pb::Request& request) {
  if (!ruling.has_submit()) return;
  pb::Submit& ruled = *ruling.mutable_submit();
  if (!ruled.has_script()) ruled.mutable_script()->swap(*request.mutable_submit()->mutable_script());
  if (!ruled.has_environment())
    ruled.mutable_environment()->swap(*request.mutable_submit()->mutable_environment());
  request.mutable_submit()->Swap(&ruled);
}

}  // namespace

// A retry of what has been done gets its first answer, whatever the script would say now.
bool Controller::needs_filter(const core::Caller& caller, const pb::Request& request) {
  return !settings().submit_filter.path.empty() && (request.has_submit() || request.has_job_update()) &&
         pipeline_.core() != nullptr && !pipeline_.core()->recall(caller, request);
}

void Controller::serve_filtered(const Stream& stream, const core::Caller& caller,
                                const pb::Request& original) {
  const auto request = std::make_shared<pb::Request>(original);
  const auto begin = [=, this]() -> std::optional<pb::FilterCall> {
    if (!is_awaited(stream)) return std::nullopt;
    if (!needs_filter(caller, *request)) {
      serve(stream, *request);
      return std::nullopt;
    }
    pb::FilterCall call;
    const Result<> briefed = pipeline_.core()->brief_filter(caller, *request, call);
    if (briefed) return call;
    reply(stream, briefed.error());
    return std::nullopt;
  };
  const auto end = [=, this](pb::FilterRuling ruling) {
    apply_ruling(ruling, *request);
    serve(stream, *request, &ruling);
  };
  if (const Result<> queued = filter_.enqueue(caller.uid, {original.ByteSizeLong(), begin, end}); !queued)
    reply(stream, queued.error());
}

// The script is the administrators' own, and sees what they see.
pb::Reply Controller::answer_filter(const pb::Request& query) {
  if (pipeline_.core() == nullptr || !(query.has_job_query() || query.has_cluster_query()))
    return model::failure_reply(fail(Fault::busy).value());
  const core::Caller script{.uid = kRoot, .via = {identity_->self().name, model::CertificateRole::admin}};
  return *pipeline_.core()->answer(script, query, {}, pipeline_.now());
}

}  // namespace allot::controller
