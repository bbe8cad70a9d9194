#include "core/job_rights.h"

namespace allot::core {
namespace {

Result<> require_for_site_fields(const Actor& actor, const pb::JobRequest& request) {
  if (request.has_site_factor()) ALLOT_TRY(actor.require(Operation::overrule_job));
  if (request.has_admin_comment()) ALLOT_TRY(actor.require(Operation::annotate_job));
  return {};
}

}  // namespace

Result<> require_for_request(const Actor& actor, const pb::JobRequest& request) {
  if (actor.caller.ruling != nullptr) return {};
  if (request.nice() < 0 && !actor.may(Operation::overrule_job))
    return fail("Invalid --nice value: only an operator may make it negative");
  if (request.priority() > 0) ALLOT_TRY(actor.require(Operation::overrule_job));
  return require_for_site_fields(actor, request);
}

Result<> require_for_patch(const Actor& actor, const Job& job, const pb::JobRequest& patch) {
  if (actor.caller.ruling != nullptr) return {};
  // A path may have %x, the name, in it.
  if (patch.has_invocation() || patch.name().find('/') != std::string::npos)
    ALLOT_TRY(actor.require(Operation::redirect_job, actor.ownership_of(job.owner())));
  return require_for_site_fields(actor, patch);
}

Result<> require_to_keep_control(const Actor& actor, const Job& job, const pb::JobRequest& revised) {
  if (revised.account() == job.request().account()) return {};
  return actor.require_to_update(Operation::control_job, actor.ownership_of(job.owner(), revised.account()));
}

}  // namespace allot::core
