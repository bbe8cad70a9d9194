//   constraint = term, { ("&" | "," | "|"), term }
//   term       = operand, [ "*", count ] | "[", operand, { "|", operand }, "]" | "[", quota, { "&", quota },
//   "]" quota      = operand, "*", count operand    = feature | "(", operand, { ("&" | "," | "|"), operand },
//   ")"

#include "sched/constraint.h"

#include <algorithm>

#include "base/text.h"

namespace allot::sched {
namespace {

constexpr int kDeepestNesting = 16;
constexpr std::size_t kMostAlternatives = 256;

class ConstraintReader {
 public:
  ConstraintReader(std::string_view text, const Inventory& inventory) : rest_(text), inventory_(inventory) {}

  Result<Constraint> read_all() && {
    ALLOT_ASSIGN(read_.nodes, term());
    while (const auto either = take_operator()) {
      ALLOT_ASSIGN(const NodeSet next, term());
      if (*either && has_rule())
        return fail(Fault::invalid_feature, "brackets and counts are joined by & only");
      *either ? read_.nodes |= next : read_.nodes &= next;
    }
    if (!rest_.empty()) return fail(Fault::invalid_feature, "cannot understand \"{:.40}\"", rest_);
    return std::move(read_);
  }

 private:
  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size())); }

  bool take(char wanted) {
    skip_spaces();
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  // True for `|`, false for `&`.
  std::optional<bool> take_operator() {
    if (take('|')) return true;
    return take('&') || take(',') ? std::optional(false) : std::nullopt;
  }

  std::string_view take_word() {
    skip_spaces();
    const std::string_view word = rest_.substr(0, rest_.find_first_of("&|,()[]* \t"));
    rest_.remove_prefix(word.size());
    return word;
  }

  bool has_rule() const { return !read_.quotas.empty() || !read_.alternatives.empty(); }

  // What is counted narrows no node, since the job's other nodes may be of any kind.
  Result<NodeSet> term() {
    const bool had_rule = has_rule();
    const bool in_brackets = take('[');
    ALLOT_ASSIGN(Quota first, counted_operand());
    if (!in_brackets && first.count == 0) return std::move(first.nodes);
    if (had_rule)
      return fail(Fault::invalid_feature, "put all counts, or one choice, in one pair of brackets");
    if (first.count == 0) return alternatives(std::move(first.nodes));
    read_.quotas.push_back(std::move(first));
    if (in_brackets) ALLOT_TRY(more_quotas());
    return ~inventory_.no_nodes();
  }

  Result<NodeSet> alternatives(NodeSet any) {
    read_.alternatives.push_back(any);
    while (take('|')) {
      if (read_.alternatives.size() == kMostAlternatives)
        return fail(Fault::invalid_feature, "the limit is {} choices in brackets", kMostAlternatives);
      ALLOT_ASSIGN(NodeSet next, operand(0));
      any |= next;
      read_.alternatives.push_back(std::move(next));
    }
    ALLOT_TRY(close_brackets());
    return any;
  }

  Result<> more_quotas() {
    while (take('&') || take(',')) {
      if (read_.quotas.size() == kMostQuotas)
        return fail(Fault::invalid_feature, "the limit is {} counts in brackets", kMostQuotas);
      ALLOT_ASSIGN(Quota next, counted_operand());
      if (next.count == 0) return fail(Fault::invalid_feature, "\"{:.40}\" needs a count", next.text);
      read_.quotas.push_back(std::move(next));
    }
    return close_brackets();
  }

  Result<> close_brackets() {
    if (take(']')) return {};
    if (rest_.empty()) return fail(Fault::invalid_feature, "a bracket is not closed");
    return fail(Fault::invalid_feature, "brackets hold either [a|b] or [a*2&b*1], so not \"{:.40}\"", rest_);
  }

  // With a count of 0 if it has none.
  Result<Quota> counted_operand() {
    const std::string_view start = rest_;
    Quota quota;
    ALLOT_ASSIGN(quota.nodes, operand(0));
    quota.text = trim(start.substr(0, start.size() - rest_.size()));
    if (!take('*')) return quota;
    quota.count = parse_number<std::uint32_t>(take_word()).value_or(0);
    if (quota.count == 0)
      return fail(Fault::invalid_feature, "\"{:.40}*\" needs a count of nodes", quota.text);
    return quota;
  }

  Result<NodeSet> operand(int depth) {
    if (!take('(')) return feature();
    if (depth == kDeepestNesting) return fail(Fault::invalid_feature, "nested over {} deep", kDeepestNesting);
    ALLOT_ASSIGN(NodeSet nodes, operand(depth + 1));
    while (const auto either = take_operator()) {
      ALLOT_ASSIGN(const NodeSet next, operand(depth + 1));
      *either ? nodes |= next : nodes &= next;
    }
    if (take(')')) return nodes;
    if (rest_.empty()) return fail(Fault::invalid_feature, "a parenthesis is not closed");
    return fail(Fault::invalid_feature, "\"{:.40}\" cannot stand in parentheses", rest_);
  }

  Result<NodeSet> feature() {
    const std::string_view name = take_word();
    if (name.empty()) return fail(Fault::invalid_feature, "a feature's name is missing");
    const NodeSet* nodes = inventory_.with_feature(name);
    if (nodes == nullptr) return fail(Fault::invalid_feature, "no node has the feature \"{:.40}\"", name);
    return *nodes;
  }

  std::string_view rest_;
  const Inventory& inventory_;
  Constraint read_;
};

}  // namespace

Result<Constraint> parse_constraint(std::string_view text, const Inventory& inventory) {
  return ConstraintReader(text, inventory).read_all();
}

Result<NodeSet> nodes_meeting(std::string_view constraint, const Inventory& inventory) {
  ALLOT_ASSIGN(Constraint read, parse_constraint(constraint, inventory));
  return std::move(read.nodes);
}

}  // namespace allot::sched
