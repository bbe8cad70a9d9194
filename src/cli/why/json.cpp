// An explanation as JSON. docs/why.md lists the keys. A key whose value is unknown or private is left out.

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/why/changes.h"
#include "cli/why/phrases.h"
#include "cli/why/story.h"
#include "model/accounts/limit_kinds.h"
#include "model/deadline.h"
#include "model/job_facts.h"
#include "model/licenses/pool.h"
#include "model/limit_words.h"

namespace allot::cli::why {
namespace {

using Json = nlohmann::ordered_json;

void put_if(Json& object, bool is_known, const char* key, Json value) {
  if (is_known) object[key] = std::move(value);
}

void put_time(Json& object, bool is_known, const char* key, std::int64_t ms) {
  put_if(object, is_known, key, whole_seconds(from_ms(ms)).count());
}

Json array_of(const auto& items, const auto& convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

// The name that squeue shows, and ours, which is never a sentence.
void put_reason(Json& object, const pb::Reason& reason) {
  object["reason"] = model::reason_name(reason);
  object["code"] = to_lower(pb::Reason::Code_Name(reason.code()));
}

Json mention_json(const pb::Mention& mention) {
  Json json;
  json["kind"] = to_lower(pb::Mention::Kind_Name(mention.kind()));
  put_if(json, mention.has_name(), "name", mention.name());
  put_if(json, mention.has_user(), "user", mention.user());
  put_if(json, mention.has_state(), "state", model::state_name(mention.state()));
  if (mention.has_reason()) put_reason(json, mention.reason());
  put_time(json, mention.has_from_ms(), "from", mention.from_ms());
  put_time(json, mention.has_until_ms(), "until", mention.until_ms());
  put_if(json, mention.has_licenses(), "licenses", mention.licenses());
  return json;
}

Json mentions_json(const pb::Mentions& mentions) {
  return {{"count", mentions.count()}, {"first", array_of(mentions.first(), mention_json)}};
}

Json finding_json(const pb::NodeFinding& finding) {
  Json json = Json::object();
  put_if(json, finding.has_kind(), "finding", to_lower(pb::NodeFinding::Kind_Name(finding.kind())));
  put_if(json, finding.has_count(), "count", finding.count());
  put_if(json, finding.named() > 0, "nodes", finding.nodes());
  put_if(json, !finding.detail().empty(), "detail", finding.detail());
  put_if(json, finding.has_resource(), "resource", finding.resource());
  if (finding.has_wanted()) {
    json["wanted"] = finding.wanted();
    json["least"] = finding.least();
    json["most"] = finding.most();
  }
  put_if(json, finding.has_claimants(), "claimants", mentions_json(finding.claimants()));
  return json;
}

Json remote_json(const pb::RemoteLicense& remote) {
  Json json{{"name", remote.name()},
            {"count", remote.count()},
            {"last_consumed", remote.last_consumed()},
            {"deficit", remote.deficit()}};
  put_time(json, remote.has_counted_ms(), "counted", remote.counted_ms());
  if (!remote.has_staleness()) return json;
  json["stale"] = {{"cause", model::cause_name(remote.staleness())}, {"detail", remote.staleness().detail()}};
  put_time(json["stale"], true, "since", remote.staleness().since_ms());
  return json;
}

Json license_json(const pb::LicenseFinding& license) {
  Json json{{"name", license.name()}, {"wanted", license.wanted()}, {"total", license.total()}};
  put_if(json, license.has_free(), "free", license.free());
  json["claimants"] = mentions_json(license.claimants());
  put_if(json, license.has_remote(), "remote", remote_json(license.remote()));
  return json;
}

Json branch_json(const pb::ShareRow& branch) {
  Json json;
  if (!branch.accounts().empty()) json["account"] = *branch.accounts().rbegin();
  put_if(json, branch.has_user(), "user", branch.user());
  put_if(json, branch.has_partition(), "partition", branch.partition());
  json["shares"] = branch.has_shares() ? Json(branch.shares()) : Json("parent");
  json["normalized_shares"] = branch.normal_shares();
  json["usage"] = branch.raw_usage();
  json["effective_usage"] = branch.effective_usage();
  put_if(json, branch.has_level(), "level_fs", branch.level());  // Infinity is written as null.
  put_if(json, branch.has_fair_share(), "fair_share", branch.fair_share());
  return json;
}

Json share_json(const pb::ShareFinding& share) {
  Json json{{"algorithm", share.algorithm() == pb::CLASSIC_SHARES
                              ? "classic"
                              : to_lower(pb::ShareAlgorithm_Name(share.algorithm()))},
            {"account", share.account()},
            {"our_fair_share", share.our_fair_share()},
            {"their_fair_share", share.their_fair_share()}};
  if (share.has_ours()) json["ours"] = branch_json(share.ours());
  if (share.has_theirs()) json["theirs"] = branch_json(share.theirs());
  return json;
}

Json limit_json(const pb::LimitFinding& finding) {
  const pb::BindingLimit& binding = finding.limit();
  const pb::Limit& limit = binding.limit();
  Json json{{"limit", model::describe(limit.kind()).name}, {"reason", model::limit_reason_name(binding)}};
  put_if(json, !limit.tres().empty(), "tres", limit.tres());
  json["value"] = limit.value();
  put_if(json, binding.has_qos(), "qos", binding.qos());
  put_if(json, binding.has_account(), "account", binding.account());
  put_if(json, binding.has_user(), "user", binding.user());
  put_if(json, binding.has_partition(), "partition", binding.partition());
  put_if(json, binding.has_inherited_from(), "inherited_from", binding.inherited_from());
  json["wanted"] = binding.wanted();
  put_if(json, binding.has_used(), "used", binding.used());
  put_if(json, binding.has_set_aside(), "set_aside", binding.set_aside());
  json["outright"] = finding.is_outright();
  put_if(json, finding.has_claimants(), "claimants", mentions_json(finding.claimants()));
  put_time(json, finding.has_frees_ms(), finding.is_reset() ? "reset" : "frees", finding.frees_ms());
  put_if(json, finding.has_decays(), "decays", finding.decays());
  return json;
}

Json ahead_json(const pb::JobAhead& ahead) {
  Json json = mention_json(ahead.job());
  put_if(json, ahead.has_partition(), "partition", ahead.partition());
  json["priority"] = ahead.priority();
  json["factor"] = to_lower(pb::JobAhead::Factor_Name(ahead.factor()));
  put_if(json, ahead.has_tres(), "tres", ahead.tres());
  put_if(json, ahead.has_theirs(), "theirs", ahead.theirs());
  put_if(json, ahead.has_ours(), "ours", ahead.ours());
  if (ahead.has_share()) json["share"] = share_json(ahead.share());
  return json;
}

Json prospect_json(const pb::Prospect& prospect) {
  Json json;
  json["name"] = prospect.partition();
  json["node_count"] = prospect.node_count();
  if (prospect.has_obstacle()) {
    put_reason(json["obstacle"], prospect.obstacle());
    json["obstacle"]["detail"] = model::reason_detail(prospect.obstacle());
    return json;
  }
  for (const pb::Tres& tres : prospect.sizing().tres()) json["request"][tres.name()] = tres.count();
  put_if(json, prospect.time_limit_minutes() != kUnlimited, "time_limit_minutes",
         prospect.time_limit_minutes());
  json["priority"] = prospect.priority();
  json["limits"] = array_of(prospect.limits(), limit_json);
  if (!prospect.limits().empty()) return json;
  json["nodes"] = array_of(prospect.nodes(), finding_json);
  json["licenses"] = array_of(prospect.licenses(), license_json);
  json["ahead"] = {{"count", prospect.ahead_count()},
                   {"count_is_exact", !prospect.more_ahead()},
                   {"first", array_of(prospect.ahead(), ahead_json)}};
  return json;
}

Json awaited_json(const pb::Awaited& awaited) {
  const pb::DependencyTerm& term = awaited.term();
  Json json;
  json["type"] = model::dependency_kind_name(term.kind());
  put_if(json, term.has_job_id(), "job_id", term.job_id());
  json["status"] = to_lower(pb::DependencyTerm::Status_Name(term.status()));
  put_time(json, term.has_due_ms(), "due", term.due_ms());
  json["jobs"] = mentions_json(awaited.jobs());
  return json;
}

Json wait_json(const pb::Wait& wait) {
  pb::Reason reason;
  reason.set_code(wait.code());
  Json json;
  put_reason(json, reason);
  json["seconds"] = std::chrono::duration<double>(Duration{wait.duration_ms()}).count();
  return json;
}

Json attempt_json(const pb::JobRecord& attempt) {
  Json json;
  json["attempt"] = attempt.attempt() + 1;
  json["state"] = model::state_name(model::shown_state(attempt));
  put_time(json, true, "submit", attempt.submit_ms());
  put_time(json, attempt.has_allocation(), "start", attempt.start_ms());
  put_time(json, attempt.has_end_ms(), "end", attempt.end_ms());
  put_if(json, attempt.has_allocation(), "nodes", model::node_list(attempt.allocation()));
  json["waits"] = array_of(attempt.waits(), wait_json);
  if (attempt.has_preemption()) {
    const pb::Preemption& preemption = attempt.preemption();
    Json& by = json["preempted_by"];
    put_if(by, preemption.has_by_job(), "job", preemption.by_job());
    if (preemption.has_by_uid()) by["user"] = user_name(preemption.by_uid());
    put_time(by, true, "time", preemption.time_ms());
  }
  if (attempt.has_requeued_by()) json["requeued_by"] = user_name(attempt.requeued_by());
  if (attempt.has_cancelled_by()) json["cancelled_by"] = user_name(attempt.cancelled_by());
  return json;
}

Json fence_json(const pb::FenceFinding& fence) {
  Json json{{"node", fence.node()}, {"state", to_lower(pb::FenceFinding::Kind_Name(fence.kind()))}};
  put_time(json, fence.has_due_ms(), "due", fence.due_ms());
  json["failures"] = fence.failures();
  put_if(json, fence.has_failure(), "failure", fence.failure());
  return json;
}

Json job_json(const Story& story) {
  const pb::Explanation& present = story.present;
  const pb::JobRecord& job = present.job();
  Json json;
  json["job"] = model::job_label(job);
  json["user"] = present.submission().user();
  json["state"] = model::state_name(model::shown_state(job));
  put_reason(json, job.reason());
  const pb::ArrayProgress& array = present.array();
  put_if(json, present.has_array(), "array",
         {{"tasks", array.size()},
          {"waiting", array.waiting()},
          {"running", array.running()},
          {"throttle", array.throttle()}});
  put_time(json, job.has_expected_start_ms(), job.has_planned_nodes() ? "expected_start" : "earliest_start",
           job.expected_start_ms());
  put_if(json, !job.planned_nodes().empty(), "expected_nodes", job.planned_nodes());
  const Time latest = model::latest_start(job, present.submission().request());
  put_time(json, job.state() == pb::PENDING && latest != kNever, "latest_start", to_ms(latest));
  if (const auto until = end_of_switch_wait(story)) put_time(json, true, "switches_until", to_ms(*until));
  put_if(json, present.has_ending(), "ending", mentions_json(present.ending()));
  put_if(json, present.has_reservation(), "reservation", mention_json(present.reservation()));
  json["dependencies"] = array_of(present.awaited(), awaited_json);
  put_if(json, !present.fences().empty(), "fences", array_of(present.fences(), fence_json));
  json["partitions"] = array_of(present.prospects(), prospect_json);
  put_if(json, !present.stale_licenses().empty(), "stale_licenses",
         array_of(present.stale_licenses(), remote_json));
  json["suggestions"] = array_of(present.suggestions(), [&](const pb::Suggestion& suggestion) {
    const Options options = options_for(suggestion, present.submission().request());
    return Json{
        {"with", options.with}, {"without", options.without}, {"command", command_for(suggestion, job)}};
  });
  json["attempts"] = array_of(story.earlier_attempts, attempt_json);
  json["attempts"].push_back(attempt_json(job));
  return json;
}

Json idle_jobs_json(const pb::Idleness::Jobs& jobs) {
  Json json = jobs.has_finding() ? finding_json(jobs.finding()) : Json::object();
  json["count"] = jobs.count();
  json["first"] = jobs.first().name();
  if (jobs.has_reason()) put_reason(json, jobs.reason());
  return json;
}

Json idleness_json(const pb::Idleness& idleness) {
  const auto group_json = [](const pb::Idleness::Nodes& group) {
    Json json = finding_json(group.nodes());
    json["wholly_idle"] = group.is_wholly_idle();
    json["idle_gpus"] = group.idle_gpus();
    json["jobs"] = array_of(group.jobs(), idle_jobs_json);
    return json;
  };
  return {{"idle_nodes", idleness.idle_nodes()},
          {"idle_gpus", idleness.idle_gpus()},
          {"waiting_jobs", idleness.waiting_jobs()},
          {"groups", array_of(idleness.groups(), group_json)},
          {"not_eligible", array_of(idleness.not_eligible(), idle_jobs_json)},
          {"nodes_not_examined", idleness.nodes_not_examined()},
          {"jobs_not_examined", idleness.jobs_not_examined()}};
}

}  // namespace

std::string to_json(const Story& story) {
  Json json = story.present.has_idleness() ? idleness_json(story.present.idleness()) : job_json(story);
  put_time(json, true, "now", to_ms(story.now));
  json["text"] = tell(story);
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace allot::cli::why
