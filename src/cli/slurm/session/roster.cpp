#include "cli/slurm/session/roster.h"

#include <algorithm>
#include <csignal>
#include <cstring>

#include "base/text.h"
#include "model/step.h"

namespace allot::cli::session {
namespace {

std::string cause_of(const pb::TaskEvent::Exit& exit) {
  if (exit.out_of_memory()) return "Out Of Memory";
  if (exit.signal() == 0) return fmt::format("Exited with exit code {}", exit.exit_code());
  return fmt::format("{}{}", strsignal(static_cast<int>(exit.signal())),
                     exit.dumped_core() ? " (core dumped)" : "");
}

}  // namespace

int Outcome::status() const { return static_cast<int>(model::shell_status(exit_code, signal)); }

std::string describe_tasks(std::vector<std::uint32_t> ranks) {
  std::ranges::sort(ranks);
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(ranks[first])
                                 : fmt::format("{}-{}", ranks[first], ranks[last]));
  }
  return fmt::format("task{} {}", ranks.size() == 1 ? "" : "s", join(runs));
}

Roster::Roster(const pb::Grant& grant) : grant_(grant), states_(grant.tasks(), State::unknown) {}

void Roster::start(std::uint32_t slot) {
  for (const std::uint32_t rank : slot_at(slot).share().ranks()) {
    if (states_[rank] == State::unknown) states_[rank] = State::running;
  }
}

void Roster::end_task(std::uint32_t slot, const pb::TaskEvent::Exit& exit) {
  if (exit.rank() >= states_.size()) return;
  const Outcome outcome =
      exit.out_of_memory() ? Outcome{kOutOfMemoryStatus} : Outcome{exit.exit_code(), exit.signal()};
  states_[exit.rank()] = outcome.status() == 0 ? State::exited : State::failed;
  worsen(outcome);
  // As in a shell, these two come from what the user did, and are not worth a line.
  if (outcome.status() != 0 && outcome.signal != SIGPIPE && outcome.signal != SIGINT)
    complaints_[{slot, cause_of(exit)}].push_back(exit.rank());
}

void Roster::end_slot(std::uint32_t slot, Outcome outcome) {
  for (const std::uint32_t rank : slot_at(slot).share().ranks()) {
    if (states_[rank] == State::failed || states_[rank] == State::exited) continue;
    states_[rank] = outcome.status() == 0 ? State::exited : State::failed;
    worsen(outcome);
  }
}

void Roster::worsen(Outcome outcome) {
  if (outcome.status() > worst_.status()) worst_ = outcome;
}

std::vector<Roster::Complaint> Roster::take_complaints() {
  std::vector<Complaint> complaints;
  for (auto& [key, ranks] : std::exchange(complaints_, {})) {
    complaints.push_back(
        {fmt::format("{}: {}", slot_at(key.first).share().node(), describe_tasks(std::move(ranks))),
         key.second});
  }
  return complaints;
}

std::vector<std::string> Roster::describe() const {
  constexpr std::pair<State, std::string_view> kWords[] = {{State::unknown, "unknown"},
                                                           {State::running, "running"},
                                                           {State::failed, "exited abnormally"},
                                                           {State::exited, "exited"}};
  std::vector<std::string> lines;
  for (const auto& [state, words] : kWords) {
    std::vector<std::uint32_t> ranks;
    for (std::uint32_t rank = 0; rank < states_.size(); ++rank) {
      if (states_[rank] == state) ranks.push_back(rank);
    }
    if (!ranks.empty()) lines.push_back(fmt::format("{}: {}", describe_tasks(std::move(ranks)), words));
  }
  return lines;
}

}  // namespace allot::cli::session
