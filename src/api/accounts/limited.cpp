// Associations and QOS. The help of a limit is its key in sacctmgr, by which forms.cpp also sets it.

#include "api/accounts/limited.h"

namespace allot::api::accounts {
namespace {

using L = const Limited&;

// /science/physics/0-ada/gpu/
void write_lineage(L it, Out out) {
  const pb::Association& own = it.association();
  std::string path = "/";
  for (int level = 1; level < it.row.lineage_size(); ++level) path += it.row.lineage(level) + '/';
  if (own.has_parent_id()) path += own.has_user() ? "0-" + own.user() + '/' : own.account() + '/';
  if (!own.partition().empty()) path += own.partition() + '/';
  out(path);
}

void write_parent(L it, Out out) {
  const bool has_parent = !it.without_parent && !it.association().has_user() && !it.row.lineage().empty();
  out(has_parent ? *it.row.lineage().rbegin() : "");
}

// What is set on it alone may be an edit of its parent's list.
void write_qos_list(L it, Out out) {
  const pb::Association& own = it.association();
  Items items = out.list();
  for (const std::string& name : own.qos()) items.next()(own.replaces_qos() ? name : '+' + name);
  for (const std::string& name : own.removed_qos()) items.next()('-' + name);
}

constexpr Field<Limited> kAssociationFields[] = {
    {"accounting", kAnyObjects, "Empty: see sreport", blank},
    {"account", kText, "Its account", [](L it, Out out) { out(it.association().account()); }},
    {"cluster", kText, "Its cluster", [](L it, Out out) { out(it.association().cluster()); }},
    {"comment", kText, "An administrator's note", [](L it, Out out) { out(it.association().comment()); }},
    {"default/qos", kText, "For jobs that name none",
     [](L it, Out out) { out(it.association().default_qos()); }},
    {"flags", kTexts, kLacking, blank},
    {"max/jobs/per/count", kLimit, "GrpJobs", [](L it, Out out) { it.write(pb::Limit::GROUP_JOBS, out); }},
    {"max/jobs/per/accruing", kLimit, "GrpJobsAccrue",
     [](L it, Out out) { it.write(pb::Limit::GROUP_JOBS_ACCRUING, out); }},
    {"max/jobs/per/submitted", kLimit, "GrpSubmitJobs",
     [](L it, Out out) { it.write(pb::Limit::GROUP_SUBMITTED_JOBS, out); }},
    {"max/jobs/per/wall_clock", kLimit, "MaxWallDurationPerJob",
     [](L it, Out out) { it.write(pb::Limit::MAX_WALL_PER_JOB, out); }},
    {"max/jobs/active", kLimit, "MaxJobs", [](L it, Out out) { it.write(pb::Limit::MAX_JOBS, out); }},
    {"max/jobs/accruing", kLimit, "MaxJobsAccrue",
     [](L it, Out out) { it.write(pb::Limit::MAX_JOBS_ACCRUING, out); }},
    {"max/jobs/total", kLimit, "MaxSubmitJobs",
     [](L it, Out out) { it.write(pb::Limit::MAX_SUBMITTED_JOBS, out); }},
    {"max/tres/total", kTresList, "GrpTRES", [](L it, Out out) { it.write(pb::Limit::GROUP_TRES, out); }},
    {"max/tres/group/minutes", kTresList, "GrpTRESMins",
     [](L it, Out out) { it.write(pb::Limit::GROUP_TRES_MINUTES, out); }},
    {"max/tres/group/active", kTresList, "GrpTRESRunMins",
     [](L it, Out out) { it.write(pb::Limit::GROUP_TRES_RUN_MINUTES, out); }},
    {"max/tres/minutes/total", kTresList, kLacking, blank},
    {"max/tres/minutes/per/job", kTresList, "MaxTRESMinsPerJob",
     [](L it, Out out) { it.write(pb::Limit::MAX_TRES_MINUTES_PER_JOB, out); }},
    {"max/tres/per/job", kTresList, "MaxTRESPerJob",
     [](L it, Out out) { it.write(pb::Limit::MAX_TRES_PER_JOB, out); }},
    {"max/tres/per/node", kTresList, "MaxTRESPerNode",
     [](L it, Out out) { it.write(pb::Limit::MAX_TRES_PER_NODE, out); }},
    {"max/per/account/wall_clock", kLimit, "GrpWall",
     [](L it, Out out) { it.write(pb::Limit::GROUP_WALL, out); }},
    {"min/priority_threshold", kLimit, "MinPrioThreshold",
     [](L it, Out out) { it.write(pb::Limit::MIN_PRIORITY_TO_PLAN, out); }},
    {"id", kInteger, "Never reused", [](L it, Out out) { out(it.association().id()); }},
    {"is_default", kBoolean, "It is with the user's default account",
     [](L it, Out out) { out(it.association().is_default()); }},
    {"lineage", kText, "Its path from the root", write_lineage},
    {"parent_account", kText, "Empty for a user's", write_parent},
    {"partition", kText, "Empty: any", [](L it, Out out) { out(it.association().partition()); }},
    {"priority", kLimit, "For the association factor",
     [](L it, Out out) { out.unless_zero(it.association().priority()); }},
    {"qos", kTexts, "Those that its jobs may use", write_qos_list},
    {"shares_raw", kInteger, "2147483647 stands for Fairshare=parent",
     [](L it, Out out) {
       out(it.association().uses_parents_shares() ? kParentsShares : it.association().shares());
     }},
    {"user", kText, "Empty for an account's own", [](L it, Out out) { out(it.association().user()); }},
};

constexpr Field<Limited> kQosFields[] = {
    {"description", kText, "What it is for", [](L it, Out out) { out(it.qos().description()); }},
    {"flags", kQosFlags, "Its Flags", [](L it, Out out) { out.bits(it.qos().flags()); }},
    {"id", kInteger, "Never reused", [](L it, Out out) { out(it.qos().id()); }},
    {"limits/grace_time", kInteger, "Seconds of warning before preemption",
     [](L it, Out out) { out(it.qos().grace_seconds()); }},
    {"limits/factor", kRealLimit, "Scales the limits of associations",
     [](L it, Out out) { it.qos().has_limit_factor() ? out(it.qos().limit_factor()) : out.infinite(); }},
    {"limits/max/active_jobs/accruing", kLimit, "GrpJobsAccrue",
     [](L it, Out out) { it.write(pb::Limit::GROUP_JOBS_ACCRUING, out); }},
    {"limits/max/active_jobs/count", kLimit, "GrpJobs",
     [](L it, Out out) { it.write(pb::Limit::GROUP_JOBS, out); }},
    {"limits/max/jobs/count", kLimit, "GrpSubmitJobs",
     [](L it, Out out) { it.write(pb::Limit::GROUP_SUBMITTED_JOBS, out); }},
    {"limits/max/jobs/active_jobs/per/account", kLimit, "MaxJobsPerAccount",
     [](L it, Out out) { it.write(pb::Limit::MAX_JOBS_PER_ACCOUNT, out); }},
    {"limits/max/jobs/active_jobs/per/user", kLimit, "MaxJobsPerUser",
     [](L it, Out out) { it.write(pb::Limit::MAX_JOBS_PER_USER, out); }},
    {"limits/max/jobs/per/account", kLimit, "MaxSubmitJobsPerAccount",
     [](L it, Out out) { it.write(pb::Limit::MAX_SUBMITTED_JOBS_PER_ACCOUNT, out); }},
    {"limits/max/jobs/per/user", kLimit, "MaxSubmitJobsPerUser",
     [](L it, Out out) { it.write(pb::Limit::MAX_SUBMITTED_JOBS_PER_USER, out); }},
    {"limits/max/tres/total", kTresList, "GrpTRES",
     [](L it, Out out) { it.write(pb::Limit::GROUP_TRES, out); }},
    {"limits/max/tres/minutes/total", kTresList, "GrpTRESMins",
     [](L it, Out out) { it.write(pb::Limit::GROUP_TRES_MINUTES, out); }},
    {"limits/max/tres/minutes/per/qos", kTresList, "GrpTRESRunMins",
     [](L it, Out out) { it.write(pb::Limit::GROUP_TRES_RUN_MINUTES, out); }},
    {"limits/max/tres/minutes/per/job", kTresList, "MaxTRESMinsPerJob",
     [](L it, Out out) { it.write(pb::Limit::MAX_TRES_MINUTES_PER_JOB, out); }},
    {"limits/max/tres/minutes/per/account", kTresList, "MaxTRESRunMinsPerAccount",
     [](L it, Out out) { it.write(pb::Limit::MAX_TRES_RUN_MINUTES_PER_ACCOUNT, out); }},
    {"limits/max/tres/minutes/per/user", kTresList, "MaxTRESRunMinsPerUser",
     [](L it, Out out) { it.write(pb::Limit::MAX_TRES_RUN_MINUTES_PER_USER, out); }},
    {"limits/max/tres/per/account", kTresList, "MaxTRESPerAccount",
     [](L it, Out out) { it.write(pb::Limit::MAX_TRES_PER_ACCOUNT, out); }},
    {"limits/max/tres/per/job", kTresList, "MaxTRESPerJob",
     [](L it, Out out) { it.write(pb::Limit::MAX_TRES_PER_JOB, out); }},
    {"limits/max/tres/per/node", kTresList, "MaxTRESPerNode",
     [](L it, Out out) { it.write(pb::Limit::MAX_TRES_PER_NODE, out); }},
    {"limits/max/tres/per/user", kTresList, "MaxTRESPerUser",
     [](L it, Out out) { it.write(pb::Limit::MAX_TRES_PER_USER, out); }},
    {"limits/max/wall_clock/per/qos", kLimit, "GrpWall",
     [](L it, Out out) { it.write(pb::Limit::GROUP_WALL, out); }},
    {"limits/max/wall_clock/per/job", kLimit, "MaxWallDurationPerJob",
     [](L it, Out out) { it.write(pb::Limit::MAX_WALL_PER_JOB, out); }},
    {"limits/max/accruing/per/account", kLimit, "MaxJobsAccruePerAccount",
     [](L it, Out out) { it.write(pb::Limit::MAX_JOBS_ACCRUING_PER_ACCOUNT, out); }},
    {"limits/max/accruing/per/user", kLimit, "MaxJobsAccruePerUser",
     [](L it, Out out) { it.write(pb::Limit::MAX_JOBS_ACCRUING_PER_USER, out); }},
    {"limits/min/priority_threshold", kLimit, "MinPrioThreshold",
     [](L it, Out out) { it.write(pb::Limit::MIN_PRIORITY_TO_PLAN, out); }},
    {"limits/min/tres/per/job", kTresList, "MinTRESPerJob",
     [](L it, Out out) { it.write(pb::Limit::MIN_TRES_PER_JOB, out); }},
    {"name", kText, "Its name", [](L it, Out out) { out(it.qos().name()); }},
    {"preempt/list", kTexts, "The QOS whose jobs it may preempt",
     [](L it, Out out) { out.each(it.qos().preempts()); }},
    {"preempt/mode", kPreemptModes, "DISABLED also stands for the cluster's",
     [](L it, Out out) { out.bits(1U << it.qos().preempt_mode()); }},
    {"preempt/exempt_time", kLimit, "Seconds for which a job is safe",
     [](L it, Out out) {
       it.qos().has_preempt_exempt_seconds() ? out(it.qos().preempt_exempt_seconds()) : out(std::nullopt);
     }},
    {"priority", kLimit, "For the QOS factor", [](L it, Out out) { out(it.qos().priority()); }},
    {"usage_factor", kRealLimit, "Scales what its jobs are charged",
     [](L it, Out out) { out(it.qos().usage_factor()); }},
    {"usage_threshold", kRealLimit, "The least fair share with which a job may run",
     [](L it, Out out) {
       it.qos().has_usage_threshold() ? out(it.qos().usage_threshold()) : out(std::nullopt);
     }},
};

constexpr Schema kAssociations = list_of(kAssociation);
constexpr Field<Records> kAssociationsFields[] = {
    {"associations", kAssociations, "Those that match",
     [](const Records& it, Out out) { write_limited(it, pb::ENTITY_ASSOCIATION, kAssociation, out); }},
};

constexpr Schema kQosList = list_of(kQos);
constexpr Field<Records> kQosListFields[] = {
    {"qos", kQosList, "Those that match",
     [](const Records& it, Out out) { write_limited(it, pb::ENTITY_QOS, kQos, out); }},
};

}  // namespace

constinit const Shape<Limited> kAssociation{"assoc", kAssociationFields};
constinit const Shape<Limited> kQos{"qos", kQosFields};
constinit const Shape<Records> kAssociationsReply = reply("openapi_assocs_resp", kAssociationsFields);
constinit const Shape<Records> kQosReply = reply("openapi_slurmdbd_qos_resp", kQosListFields);

}  // namespace allot::api::accounts
