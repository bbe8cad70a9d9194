#include "unit/core/step_words.h"

#include <csignal>
#include <span>

#include <fmt/format.h>

#include "base/text.h"
#include "model/job_facts.h"
#include "model/selector.h"
#include "model/step.h"
#include "unit/core/scenario.h"

namespace allot::core {
namespace {

using StepWords = std::span<const std::string_view>;

std::uint32_t count_in(std::string_view text) { return parse_number<std::uint32_t>(text).value(); }

// Words that are not a step's own are read as a job's.
pb::StepRequest step_request(const ModelCluster& cluster, StepWords words) {
  pb::StepRequest step;
  std::vector<std::string_view> others;
  for (const std::string_view word : words) {
    const std::string_view value = word.substr(word.find('=') + 1);
    if (word == "exact") {
      step.set_exact(true);
    } else if (word == "overlap") {
      step.set_overlap(true);
    } else if (word == "pack") {
      step.set_pack(true);
    } else if (word == "cyclic" || word == "arbitrary") {
      step.set_distribution(word == "cyclic" ? pb::StepRequest::CYCLIC : pb::StepRequest::ARBITRARY);
    } else if (word.starts_with("plane=")) {
      step.set_distribution(pb::StepRequest::PLANE);
      step.set_plane_size(count_in(value));
    } else if (word.starts_with("group=")) {
      step.set_component(count_in(value));
    } else {
      others.push_back(word);
    }
  }
  const pb::JobRequest job = submit_request(cluster, join(others, " ")).submit().request();
  *step.mutable_resources() = job.resources();
  step.set_time_limit_minutes(job.time_limit_minutes());
  step.set_survive_node_failure(job.survive_node_failure());
  return step;
}

void run_step(ModelCluster& cluster, StepWords words) {
  pb::Request request;
  request.mutable_create_step()->set_job_id(count_in(words[1]));
  request.mutable_create_step()->set_may_wait(true);
  for (StepWords rest = words.subspan(2);;) {
    const auto length = static_cast<std::size_t>(std::ranges::find(rest, ":") - rest.begin());
    *request.mutable_create_step()->add_parts() = step_request(cluster, rest.first(length));
    if (length == rest.size()) return cluster.keep_asking(request);
    rest = rest.subspan(length + 1);
  }
}

void allocate(ModelCluster& cluster, StepWords words) {
  pb::Request request = submit_request(cluster, join(words.subspan(1), " "));
  request.mutable_submit()->clear_script();
  request.mutable_submit()->mutable_request()->set_holder(pb::JobRequest::CLIENT);
  const std::uint32_t id = cluster.ask(request).submitted().job_id();
  request.mutable_watch()->set_job_id(id);
  request.mutable_watch()->set_holds_job(true);
  request.mutable_watch()->set_until(pb::Watch::ENDING);
  cluster.keep_asking(request);
}

// `1.0 n1[0,1]cpus=0-3`: each share with its ranks, its CPUs and its devices.
std::string describe_steps(ModelCluster& cluster) {
  std::string text;
  const pb::JobPage page = cluster.queue();
  for (const pb::StepRecord& step : page.steps()) {
    const auto job = std::ranges::find(page.jobs(), step.job_key(), &pb::JobRecord::key);
    text += model::job_label(*job) + "." + model::step_name(step.step());
    for (const pb::NodeShare& share : step.shares()) {
      text += fmt::format(" {}[{}]cpus={}", share.node(), fmt::join(share.ranks(), ","),
                          fmt::join(share.cpu_ranges(), "-"));
      for (const pb::GresShare& gres : share.gres()) text += fmt::format(",{}={}", gres.name(), gres.count());
    }
    text += "\n";
  }
  return text;
}

std::string describe_reason(ModelCluster& cluster, std::uint32_t id) {
  const pb::JobPage page = cluster.queue();
  const pb::Reason& reason = std::ranges::find(page.jobs(), id, &pb::JobRecord::id)->reason();
  return fmt::format("{}: {}\n", model::reason_name(reason), model::reason_detail(reason));
}

// `end 1.0 [NODE] STATUS`, where the status is a number, `oom` or `lost`.
void end_step(ModelCluster& cluster, StepWords words) {
  const pb::JobSelector step = model::parse_selector(words[1]).value();
  pb::StepResult result;
  if (words.back() == "oom") {
    result.set_signal(SIGKILL);
    result.mutable_out_of_memory()->set_limit_kib(1024);
    result.mutable_out_of_memory()->set_peak_kib(1024);
  } else if (words.back() == "lost") {
    result.set_lost(true);
  } else {
    result.set_exit_code(count_in(words.back()));
  }
  cluster.finish_step(step.id(), step.step(), words.size() > 3 ? std::string(words[2]) : "", result);
}

}  // namespace

std::optional<std::string> play_step_command(ModelCluster& cluster,
                                             const std::vector<std::string_view>& words) {
  const std::string_view verb = words[0];
  if (verb == "steps") return describe_steps(cluster);
  if (verb == "reason") return describe_reason(cluster, count_in(words[1]));
  const auto lose_client = [&] {
    const pb::JobSelector held = model::parse_selector(words[1]).value();
    cluster.lose_client(held.id(), held.has_step() ? std::optional(held.step()) : std::nullopt,
                        verb == "exit");
  };
  const std::map<std::string_view, std::function<void()>> commands{
      {"srun", [&] { run_step(cluster, words); }},
      {"salloc", [&] { allocate(cluster, words); }},
      {"end", [&] { end_step(cluster, words); }},
      {"exit", lose_client},
      {"vanish", lose_client},
      {"relinquish",
       [&] {
         pb::Request request;
         request.mutable_release()->set_job_id(count_in(words[1]));
         request.mutable_release()->set_exit_code(count_in(words[2]));
         cluster.ask(request);
       }},
      {"hooks",
       [&] {
         words[1] == "controller" ? cluster.finish_controller_hooks(words.back() != "fail")
                                  : cluster.finish_node_hooks(std::string(words[1]), words.back() != "fail");
       }},
      {"fence", [&] { cluster.finish_fence(std::string(words[1]), words.back() != "fail"); }},
      {"fault", [&] { cluster.set_fault(std::string(words[1]), join(std::span(words).subspan(2), " ")); }},
      {"clock", [&] { cluster.set_clock(std::chrono::minutes{parse_number<int>(words[1]).value()}); }},
  };
  const auto command = commands.find(verb);
  if (command == commands.end()) return std::nullopt;
  command->second();
  return cluster.take_events();
}

}  // namespace allot::core
