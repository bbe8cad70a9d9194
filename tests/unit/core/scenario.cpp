#include "unit/core/scenario.h"

#include <csignal>
#include <span>

#include "base/text.h"
#include "model/job_facts.h"
#include "model/selector.h"
#include "unit/core/license_words.h"
#include "unit/core/reservation_words.h"
#include "unit/core/sacctmgr_words.h"
#include "unit/core/step_words.h"
#include "unit/core/why.h"

namespace allot::core {
namespace {

using Words = std::vector<std::string_view>;

std::uint32_t number(std::string_view text) {
  return static_cast<std::uint32_t>(std::stoul(std::string(text)));
}

void set_option(const ModelCluster& cluster, pb::JobRequest& job, std::string_view word) {
  const std::string_view key = word.substr(0, word.find('='));
  const std::string value(word.substr(std::min(key.size() + 1, word.size())));
  const auto in_seconds = [&] { return to_ms(cluster.now() + std::chrono::seconds{number(value)}); };
  const auto needs = [&] { return job.mutable_resources(); };
  const std::map<std::string_view, std::function<void()>> setters{
      {"account", [&] { job.set_account(value); }},
      {"array", [&] { job.set_array(value); }},
      {"begin", [&] { job.set_begin_ms(in_seconds()); }},
      {"constraint", [&] { needs()->set_constraint(value); }},
      {"contiguous", [&] { needs()->set_contiguous(true); }},
      {"cpus", [&] { needs()->set_cpus_per_task(number(value)); }},
      {"deadline", [&] { job.set_deadline_ms(in_seconds()); }},
      {"dependency", [&] { job.set_dependency(value); }},
      {"exclude", [&] { needs()->set_excluded_nodes(value); }},
      {"exclusive", [&] { needs()->set_exclusive(true); }},
      {"gpus", [&] { needs()->set_gpus(value); }},
      {"gpus-per-task", [&] { needs()->set_gpus_per_task(value); }},
      {"gres", [&] { needs()->set_gres(value); }},
      {"hold", [&] { job.set_hold(true); }},
      {"kill-on-invalid", [&] { job.set_kill_on_invalid_dependency(true); }},
      {"licenses", [&] { needs()->set_licenses(value); }},
      {"mail", [&] { job.set_mail_events(pb::MAIL_BEGIN | pb::MAIL_END | pb::MAIL_FAIL); }},
      {"mail-user", [&] { job.set_mail_user(value); }},
      {"max-nodes", [&] { needs()->set_max_nodes(number(value)); }},
      {"mem", [&] { needs()->set_memory_per_node_mib(number(value)); }},
      {"per-node", [&] { needs()->set_tasks_per_node(number(value)); }},
      {"overcommit", [&] { needs()->set_overcommit(true); }},
      {"prefer", [&] { needs()->set_prefer(value); }},
      {"no-kill", [&] { job.set_survive_node_failure(true); }},
      {"nice", [&] { job.set_nice(static_cast<std::int32_t>(number(value))); }},
      {"no-requeue", [&] { job.set_requeue(false); }},
      {"nodelist", [&] { needs()->set_required_nodes(value); }},
      {"nodes", [&] { needs()->set_min_nodes(number(value)), needs()->set_max_nodes(number(value)); }},
      {"partition", [&] { job.set_partitions(value); }},
      {"qos", [&] { job.set_qos(value); }},
      {"wckey", [&] { job.set_wckey(value); }},
      {"reservation", [&] { job.set_reservation(value); }},
      {"priority", [&] { job.set_priority(number(value)); }},
      {"switches", [&] { needs()->set_switches(number(value)); }},
      {"tasks", [&] { needs()->set_tasks(number(value)); }},
      {"time", [&] { job.set_time_limit_minutes(number(value)); }},
      {"time-min", [&] { job.set_time_min_minutes(number(value)); }},
      {"warn",
       [&] {
         job.mutable_warning()->set_number(SIGUSR1),
             job.mutable_warning()->set_seconds_before_end(number(value));
       }},
  };
  setters.at(key)();
}

std::string describe_queue(ModelCluster& cluster) {
  std::string text;
  const pb::JobPage page = cluster.queue();
  for (const pb::JobRecord& job : page.jobs()) {
    std::vector<std::string> words{model::job_label(job),
                                   std::string(model::state_code(model::shown_state(job)))};
    if (job.state() == pb::PENDING) words.push_back(model::reason_name(job.reason()));
    for (const pb::NodeShare& share : job.allocation().shares()) {
      if (model::is_active(job.state())) words.push_back(fmt::format("{}:{}", share.node(), share.cpus()));
    }
    if (job.state() == pb::FAILED) words.push_back(fmt::format("exit={}", job.batch_result().exit_code()));
    if (job.attempt() > 0) words.push_back(fmt::format("restarts={}", job.attempt()));
    text += join(words, " ") + "\n";
  }
  return text;
}

// When each waiting job is to start and each running one to end at the latest, in minutes from now.
std::string describe_plan(ModelCluster& cluster) {
  pb::Request request;
  request.mutable_job_query()->set_with_expected_start(true);
  const pb::Reply reply = cluster.ask(request);
  const auto minutes_to = [&](Time time) { return (time - cluster.now()) / std::chrono::minutes{1}; };
  std::string text;
  for (const pb::JobRecord& job : reply.job_page().jobs()) {
    const auto end = job.state() == pb::RUNNING ? model::end_time(job, cluster.now()) : std::nullopt;
    if (end) text += fmt::format("{} ends in {}\n", model::job_label(job), minutes_to(*end));
    if (!job.has_planned_nodes()) continue;
    text += fmt::format("{} starts in {} on {}\n", model::job_label(job),
                        minutes_to(from_ms(job.expected_start_ms())), job.planned_nodes());
  }
  return text;
}

std::string describe_nodes(ModelCluster& cluster) {
  std::string text;
  for (const pb::NodeView& node : cluster.nodes()) {
    const pb::NodeRecord& record = node.record();
    const char* state = record.has_down() ? "down" : record.has_drain() ? "drain" : "up";
    text += std::string(trim(fmt::format("{} {} {}M {}", record.name(), state, node.spec().memory_mib(),
                                         record.reason()))) +
            "\n";
  }
  return text;
}

std::string describe_refusal(const pb::Reply& reply) {
  if (reply.has_failure()) return reply.failure().message() + "\n";
  return reply.outcomes().failures().empty() ? "" : reply.outcomes().failures(0).failure().message() + "\n";
}

std::optional<pb::Request> request_for(const ModelCluster& cluster, const Words& words) {
  pb::Request request;
  pb::JobAction::Verb verb{};
  pb::NodeUpdate::Transition transition{};
  if (words[0] == "submit") return submit_request(cluster, join(std::span(words).subspan(1), " "));
  if (words[0] == "reservation") return reservation_request(cluster, words);
  if (words[0] == "update") {
    *request.mutable_job_update()->mutable_filter()->add_jobs() = model::parse_selector(words[1]).value();
    for (const auto word : std::span(words).subspan(2))
      set_option(cluster, *request.mutable_job_update()->mutable_patch(), word);
  } else if (words[0] == "node" && pb::NodeUpdate::Transition_Parse(to_upper(words[2]), &transition)) {
    request.mutable_node_update()->set_nodes(std::string(words[1]));
    request.mutable_node_update()->set_transition(transition);
    request.mutable_node_update()->set_reason("by hand");
  } else if (words[0] == "node" && words[2] == "fenced") {
    request.mutable_node_update()->set_nodes(std::string(words[1]));
    request.mutable_node_update()->set_is_fenced(true);
  } else if (pb::JobAction::Verb_Parse(to_upper(words[0]), &verb)) {
    request.mutable_job_action()->set_verb(verb);
    *request.mutable_job_action()->mutable_filter()->add_jobs() = model::parse_selector(words[1]).value();
  } else {
    return std::nullopt;
  }
  return request;
}

}  // namespace

pb::Request submit_request(const ModelCluster& cluster, std::string_view words) {
  pb::Request request;
  request.mutable_submit()->set_script("#!/bin/sh\n");
  for (const std::string_view component : split(words, ';')) {
    pb::Submit& submit = *request.mutable_submit();
    pb::JobRequest& job = submit.has_request() ? *submit.add_components() : *submit.mutable_request();
    job.set_name("job");
    job.mutable_invocation()->set_work_dir("/");
    for (const std::string_view word : split(component, ' ')) {
      if (!word.empty()) set_option(cluster, job, word);
    }
  }
  return request;
}

std::string play(ModelCluster& cluster, std::string_view line) {
  Words words = split(line, ' ');
  Uid uid = kRoot;
  if (words[0] == "as") {
    uid = Uid{number(words[1])};
    words.erase(words.begin(), words.begin() + 2);
  }
  if (words[0] == "plan") return describe_plan(cluster);
  if (words[0] == "queue") return describe_queue(cluster);
  if (words[0] == "nodes") return describe_nodes(cluster);
  if (words[0] == "reservations") return describe_reservations(cluster, uid);
  if (words[0] == "sacctmgr") return play_sacctmgr(cluster, join(words, " "), uid);
  if (words[0] == "why") return tell_why(cluster, words[1], uid);
  if (auto printed = play_license_command(cluster, words)) return *printed;
  if (auto printed = play_step_command(cluster, words)) return *printed;
  if (const auto request = request_for(cluster, words)) {
    const std::string refusal = describe_refusal(cluster.ask(*request, uid));
    return refusal + cluster.take_events();
  }
  const std::string subject(words.size() > 1 ? words[1] : "");
  const std::map<std::string_view, std::function<void()>> events{
      {"pass", [&] { cluster.pass(parse_duration(subject).value_or(std::chrono::seconds{})); }},
      {"finish", [&] { cluster.finish(number(subject), words.size() > 2 ? number(words[2]) : 0); }},
      {"disconnect", [&] { cluster.disconnect(subject); }},
      {"connect", [&] { cluster.connect(subject); }},
      {"reboot", [&] { cluster.reboot(subject); }},
      {"memory", [&] { cluster.set_memory(subject, number(words[2])); }},
      {"restart", [&] { cluster.restart(); }},
  };
  events.at(words[0])();
  return cluster.take_events();
}

}  // namespace allot::core
