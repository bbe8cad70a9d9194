#include "model/selector.h"

#include "base/task_set.h"
#include "base/text.h"
#include "model/step.h"

namespace allot::model {
namespace {

Result<> select_tasks(pb::JobSelector& selector, std::string_view tasks) {
  if (tasks == "*") return {};
  if (tasks.starts_with('[') && tasks.ends_with(']')) tasks = tasks.substr(1, tasks.size() - 2);
  const auto set =
      TaskSet::parse(tasks.substr(0, tasks.find('%')));  // As squeue prints it, throttle and all.
  if (!set) return fail_because(Fault::invalid_job_id, set.error().message);
  selector.set_tasks(set->to_string());
  return {};
}

}  // namespace

Result<pb::JobSelector> parse_job_selector(std::string_view text) {
  const std::size_t mark = std::min(text.find_first_of("_+"), text.size());
  const auto id = parse_number<std::uint32_t>(text.substr(0, mark));
  if (!id || *id == 0) return fail(Fault::invalid_job_id);
  pb::JobSelector selector;
  selector.set_id(*id);
  if (mark == text.size()) return selector;

  if (text[mark] == '_') {
    ALLOT_TRY(select_tasks(selector, text.substr(mark + 1)));
    return selector;
  }
  const auto component = parse_number<std::uint32_t>(text.substr(mark + 1));
  if (!component || *component > UINT32_MAX - *id) return fail(Fault::invalid_job_id);
  selector.set_component(*component);
  return selector;
}

Result<pb::JobSelector> parse_selector(std::string_view text) {
  const std::size_t dot = text.find('.');
  ALLOT_ASSIGN(pb::JobSelector selector, parse_job_selector(text.substr(0, dot)));
  if (dot == std::string_view::npos) return selector;
  const auto step = parse_step_name(text.substr(dot + 1));
  if (!step) return fail(Fault::invalid_job_id);
  selector.set_step(*step);
  return selector;
}

std::vector<std::string_view> split_job_list(std::string_view text) {
  std::vector<std::string_view> pieces;
  std::size_t start = 0;
  bool in_brackets = false;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (at < text.size() && (text[at] == '[' || text[at] == ']')) in_brackets = text[at] == '[';
    if (at < text.size() && (text[at] != ',' || in_brackets)) continue;
    if (const auto piece = trim(text.substr(start, at - start)); !piece.empty()) pieces.push_back(piece);
    start = at + 1;
  }
  return pieces;
}

std::string selector_label(const pb::JobSelector& selector) {
  std::string label = std::to_string(selector.id());
  if (selector.has_component()) label += fmt::format("+{}", selector.component());
  if (selector.has_tasks()) {
    const bool is_one_task = parse_number<std::uint32_t>(selector.tasks()).has_value();
    label += is_one_task ? "_" + selector.tasks() : fmt::format("_[{}]", selector.tasks());
  }
  if (selector.has_step()) label += "." + step_name(selector.step());
  return label;
}

pb::Failure to_failure(const Error& error) {
  pb::Failure failure;
  failure.set_fault(static_cast<std::uint32_t>(error.fault));
  failure.set_message(error.message);
  return failure;
}

Error to_error(const pb::Failure& failure) {
  return {static_cast<Fault>(failure.fault()), failure.message()};
}

pb::Reply failure_reply(const Error& error) {
  pb::Reply reply;
  *reply.mutable_failure() = to_failure(error);
  return reply;
}

}  // namespace allot::model
