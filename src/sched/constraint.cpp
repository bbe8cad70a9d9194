#include "sched/constraint.h"

#include <algorithm>

#include "base/text.h"

namespace allot::sched {
namespace {

constexpr int kDeepestNesting = 16;

class ConstraintReader {
 public:
  ConstraintReader(std::string_view text, const Inventory& inventory) : rest_(text), inventory_(inventory) {}

  Result<NodeSet> read_all() {
    ALLOT_ASSIGN(NodeSet nodes, expression(0));
    if (!rest_.empty()) return fail(Fault::invalid_feature, "cannot understand \"{:.40}\"", rest_);
    return nodes;
  }

 private:
  bool take(char wanted) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  Result<NodeSet> expression(int depth) {
    ALLOT_ASSIGN(NodeSet nodes, operand(depth));
    while (true) {
      const bool either = take('|');
      if (!either && !take('&') && !take(',')) return nodes;
      ALLOT_ASSIGN(const NodeSet next, operand(depth));
      nodes = either ? nodes | next : nodes & next;
    }
  }

  Result<NodeSet> operand(int depth) {
    if (!take('(')) return feature();
    if (depth == kDeepestNesting) return fail(Fault::invalid_feature, "nested over {} deep", kDeepestNesting);
    ALLOT_ASSIGN(NodeSet nodes, expression(depth + 1));
    if (!take(')')) return fail(Fault::invalid_feature, "a parenthesis is not closed");
    return nodes;
  }

  Result<NodeSet> feature() {
    const std::string_view name = rest_.substr(0, rest_.find_first_of("&|,() "));
    rest_.remove_prefix(name.size());
    if (name.empty()) return fail(Fault::invalid_feature, "a feature's name is missing");
    NodeSet nodes = inventory_.no_nodes();
    for (const Bucket& bucket : inventory_.buckets()) {
      const auto& features = inventory_.nodes()[bucket.example].features();
      if (std::ranges::find(features, name) != features.end()) nodes |= bucket.nodes;
    }
    if (nodes.none()) return fail(Fault::invalid_feature, "no node has the feature \"{:.40}\"", name);
    return nodes;
  }

  std::string_view rest_;
  const Inventory& inventory_;
};

}  // namespace

Result<NodeSet> nodes_meeting(std::string_view constraint, const Inventory& inventory) {
  if (constraint.find_first_of("[]*") != std::string_view::npos) {
    return fail(Fault::invalid_feature, "brackets and counts in a constraint are not supported");
  }
  return ConstraintReader(constraint, inventory).read_all();
}

}  // namespace allot::sched
