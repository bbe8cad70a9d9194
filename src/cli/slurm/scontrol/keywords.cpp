#include "cli/slurm/scontrol/keywords.h"

namespace allot::cli::scontrol {
namespace {

Assignment parse_assignment(const std::string& word) {
  const std::size_t equals = word.find('=');
  Assignment assignment{.typed = word, .key = word.substr(0, equals)};
  if (equals == std::string::npos) return assignment;
  assignment.value = word.substr(equals + 1);
  if (assignment.key.ends_with('+') || assignment.key.ends_with('-')) {
    assignment.change = assignment.key.back();
    assignment.key.pop_back();
  }
  return assignment;
}

}  // namespace

std::vector<Assignment> parse_assignments(Arguments words) {
  std::vector<Assignment> assignments;
  for (const std::string& word : words) assignments.push_back(parse_assignment(word));
  if (assignments.size() > 1 && !assignments[0].value && !assignments[1].value) {
    assignments[1] = parse_assignment(words[0] + '=' + words[1]);
    assignments.erase(assignments.begin());
  }
  return assignments;
}

Failed refuse_key(const Assignment& assignment, std::string_view why) {
  return fail("Update of this parameter is not supported: {}{}{}\nRequest aborted", assignment.typed,
              why.empty() ? "" : ": ", why);
}

Failed refuse_input(const Assignment& assignment, std::string_view why) {
  return fail("Invalid input: {}: {}\nRequest aborted", assignment.typed, why);
}

}  // namespace allot::cli::scontrol
