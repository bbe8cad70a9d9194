#include "cli/slurm/job_options/dialect.h"

#include "base/limits.h"
#include "base/text.h"
#include "cli/client.h"
#include "cli/slurm/job_options/components.h"
#include "cli/slurm/job_options/setters.h"
#include "cli/terminal.h"
#include "model/binding.h"
#include "model/mpi.h"

namespace allot::cli::job_options {
namespace {

Result<> set_immediate(JobOptions& options, std::string_view value) {
  const auto seconds = value.empty() ? 1 : parse_number<std::uint32_t>(value);
  if (!seconds) return fail("expected a number of seconds");
  options.immediate = *seconds == 0 ? std::nullopt : std::optional(std::chrono::seconds{*seconds});
  return {};
}

constexpr Row kClientRows[] = {
    {{"immediate", 'I', "[SECONDS]", "", "give up unless the resources come within this time, or a second"},
     set_immediate},
    {{"quiet", 'Q', "", "", "print only errors"}, set_flag<&JobOptions::quiet>},
    {{"verbose", 'v', "", "", "list the options given, and where each came from"},
     set_flag<&JobOptions::verbose>},
    {{"help", 'h', "", "", "show this list"}, ask_about<Topic::help>},
    {{"usage", 0, "", "", "show a short summary"}, ask_about<Topic::usage>},
    {{"version", 'V', "", "", "show the Slurm release that this follows"}, ask_about<Topic::version>},
    {{"x11", 0, "[NODES]"}},
};

std::span<const Row> client_rows() { return kClientRows; }

int list_generic_resources(std::string_view command) {
  pb::Request request;
  request.mutable_cluster_query()->set_with_settings(true);
  const auto reply = Client().call(request);
  if (!reply) return report_error(command, reply.error().message);
  print("Valid gres options are:\n");
  for (const pb::Setting& setting : reply->cluster_view().settings()) {
    if (setting.key() != "GresTypes" || setting.value() == "(null)") continue;
    for (const std::string_view name : split_list(setting.value()))
      print(fmt::format("{}[[:type]:count]\n", name));
  }
  return 0;
}

}  // namespace

std::vector<Row> dialect_rows(std::span<const Row> own, std::span<const Variable> variables,
                              std::initializer_list<std::string_view> left_out) {
  std::vector<Row> rows(own.begin(), own.end());
  for (const auto theme : {identity_rows, scheduling_rows, node_rows, task_rows, device_rows, process_rows,
                           step_rows, client_rows}) {
    for (Row row : theme()) {
      const auto replaces = [&](const Row& other) { return other.spec.name == row.spec.name; };
      const std::string_view name = option_name(row.spec);
      if (std::ranges::any_of(own, replaces) || std::ranges::count(left_out, name) > 0) continue;
      const auto variable = std::ranges::find(variables, name, &Variable::option);
      row.spec.variable = variable == variables.end() ? "" : variable->names;
      rows.push_back(row);
    }
  }
  return rows;
}

std::vector<std::vector<Choice>> typed_choices(const Table& table,
                                               std::span<const ParsedArguments> components) {
  std::vector<std::vector<Choice>> all;
  for (const ParsedArguments& component : components) {
    std::vector<Choice> own;
    own.reserve(component.options.size());
    for (const OptionUse& use : component.options) own.push_back({use, Source::command_line, "command line"});
    if (!all.empty()) {
      const std::vector<Choice> inherited = inherited_choices(table.specs(), all.back(), own);
      own.insert(own.begin(), inherited.begin(), inherited.end());
    }
    all.push_back(std::move(own));
  }
  return all;
}

std::vector<Choice> variable_choices(const Table& table) {
  std::vector<Choice> choices;
  for (OptionUse& use : options_from_environment(table.specs()))
    choices.push_back({std::move(use), Source::variable, "environment"});
  return choices;
}

void list_choices(std::string_view command, const Table& table, std::span<const Choice> choices) {
  for (const Choice& choice : choices) {
    print_to_stderr(fmt::format("{}: {:<20}: {} ({})\n", command,
                                option_name(table.specs()[choice.use.index]),
                                choice.use.value.empty() ? "set" : choice.use.value, choice.place));
  }
}

std::optional<int> answer_question(const About& about, const Table& table, const JobOptions& options) {
  if (options.topic != Topic::none) return about.tell(options.topic, table.help());
  if (options.request.resources().gres() == "help") return list_generic_resources(about.command);
  std::string answer;
  if (options.hint == "help") answer += model::hint_help();
  if (options.step.cpu_binding == "help") answer += model::cpu_binding_help();
  if (options.step.memory_binding == "help") answer += model::memory_binding_help();
  if (options.step.mpi == "list") answer += model::list_mpi_kinds();
  print(answer);
  return answer.empty() ? std::nullopt : std::optional(0);
}

int report_bad_option(std::string_view command, const Error& error) {
  report_error(command, error.message);
  return error.fault == Fault::other ? kUnreadableOption : 1;
}

Result<> add_component(pb::Submit& submit, const JobOptions& options) {
  if (const std::size_t size = options.request.ByteSizeLong(); size > limits::kRequestBytes) {
    return fail(Fault::too_large, "the options and arguments take {} bytes, and the limit is {}", size,
                limits::kRequestBytes);
  }
  if (submit.has_request()) {
    *submit.add_components() = options.request;
    return {};
  }
  *submit.mutable_request() = options.request;
  for (const std::string_view cluster : split_list(options.clusters))
    submit.add_clusters(std::string(cluster));
  return {};
}

}  // namespace allot::cli::job_options
