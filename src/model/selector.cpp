#include "model/selector.h"

#include "base/task_set.h"
#include "base/text.h"

namespace allot::model {

Result<pb::JobSelector> parse_selector(std::string_view text) {
  const std::size_t underscore = std::min(text.find('_'), text.size());
  const auto id = parse_number<std::uint32_t>(text.substr(0, underscore));
  if (!id || *id == 0) return fail(Fault::invalid_job_id);
  pb::JobSelector selector;
  selector.set_id(*id);
  if (underscore == text.size() || text.substr(underscore) == "_*") return selector;

  std::string_view tasks = text.substr(underscore + 1);
  if (tasks.starts_with('[') && tasks.ends_with(']')) tasks = tasks.substr(1, tasks.size() - 2);
  const auto set =
      TaskSet::parse(tasks.substr(0, tasks.find('%')));  // As squeue prints it, throttle and all.
  if (!set) return fail_because(Fault::invalid_job_id, set.error().message);
  selector.set_tasks(set->to_string());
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
  if (!selector.has_tasks()) return std::to_string(selector.id());
  if (parse_number<std::uint32_t>(selector.tasks()))
    return fmt::format("{}_{}", selector.id(), selector.tasks());
  return fmt::format("{}_[{}]", selector.id(), selector.tasks());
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
