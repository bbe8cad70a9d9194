#include "cli/why/fences.h"

#include "cli/terminal.h"
#include "cli/why/phrases.h"

namespace allot::cli::why {
namespace {

std::string describe_fence(const pb::FenceFinding& fence, Time now) {
  if (fence.kind() == pb::FenceFinding::RETURNED) return "it is back, and is ending what is left";
  std::string text = "FenceProgram runs ";
  if (fence.kind() == pb::FenceFinding::RUNNING) {
    text += "now";
  } else if (!fence.has_due_ms()) {
    text += "if the node stays silent for SlurmdTimeout";
  } else {
    const Duration left = from_ms(fence.due_ms()) - now;
    text += left < std::chrono::seconds{1} ? "next" : "in " + span(left);
  }
  if (fence.failures() > 0) text += ", and has failed " + counted(fence.failures(), "time");
  if (fence.has_failure()) text += ": " + printable(fence.failure());
  return text;
}

}  // namespace

std::string tell_fences(const Story& story) {
  std::vector<Row> rows;
  for (const pb::FenceFinding& fence : story.present.fences())
    rows.push_back({printable(fence.node()), describe_fence(fence, story.now)});
  if (rows.empty()) return "";
  if (const int more = story.present.job().unfenced_nodes_size() - story.present.fences_size(); more > 0)
    rows.push_back({fmt::format("and {} more", more), ""});
  return fmt::format(
      "That attempt may still run on:\n{}An administrator who knows that a node is dead can say so: "
      "'scontrol update NodeName={} Fenced=yes'.\n",
      tabulate(rows), rows.front().left);
}

}  // namespace allot::cli::why
