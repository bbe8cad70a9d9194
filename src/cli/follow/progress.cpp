#include "cli/follow/progress.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "model/events/query.h"
#include "model/job_facts.h"
#include "model/selector.h"

namespace allot::cli::follow {
namespace {

std::size_t Tally::* stage_of(const pb::Event::Job& job) {
  if (job.is_final()) return job.state() == pb::COMPLETED ? &Tally::completed : &Tally::failed;
  return job.state() == pb::PENDING ? &Tally::waiting : &Tally::running;
}

}  // namespace

Tally& Tally::operator+=(const Tally& other) {
  waiting += other.waiting;
  running += other.running;
  completed += other.completed;
  failed += other.failed;
  return *this;
}

Progress::Progress(pb::JobSelector selector)
    : selector_(std::move(selector)), tasks_(TaskSet::parse(selector_.tasks()).value_or(TaskSet())) {}

void Progress::note(const pb::Event::Job& job) {
  const TaskSet named = model::selected_parts(selector_, tasks_, job);
  if (named.empty()) return;
  is_array_ = job.has_array_id();
  if (parts_.size() <= named.last()) parts_.resize(named.last() + 1);
  for (const std::uint32_t place : named.to_vector()) {
    Part& part = parts_[place];
    if (part.stage != nullptr) --(tally_.*part.stage);
    part = {stage_of(job), job.state(), job.exit_code()};
    ++(tally_.*part.stage);
  }
}

std::uint32_t Progress::highest_exit_code() const {
  std::uint32_t highest = 0;
  for (const Part& part : parts_) {
    if (part.stage == &Tally::failed) highest = std::max(highest, part.exit_code);
  }
  return highest;
}

int Progress::exit_status() const {
  return tally_.failed == 0 ? 0 : static_cast<int>(std::clamp(highest_exit_code(), 1U, 255U));
}

std::string Progress::outcome() const {
  std::map<pb::JobState, std::size_t> counts;
  for (const Part& part : parts_) {
    if (part.stage != nullptr) ++counts[part.state];
  }
  const bool is_one = tally_.total() == 1;
  std::vector<std::string> phrases;
  phrases.reserve(counts.size() + 1);
  for (const auto& [state, count] : counts)
    phrases.push_back((is_one ? "" : fmt::format("{} ", count)) + std::string(model::state_name(state)));
  if (const std::uint32_t code = highest_exit_code(); code != 0)
    phrases.push_back(fmt::format("{}exit code {}", is_one ? "" : "highest ", code));
  return fmt::format("{}{} {}", model::selector_label(selector_), is_one ? "" : ":", join(phrases, ", "));
}

std::string progress_bar(const Tally& tally, std::size_t columns) {
  constexpr std::size_t kMostCells = 40;
  constexpr std::size_t kRoomForWords = 50;
  std::string words = fmt::format("{}/{} ended", tally.ended(), tally.total());
  if (tally.failed > 0) words += fmt::format(", {} failed", tally.failed);
  if (tally.running > 0) words += fmt::format(", {} running", tally.running);
  if (columns < kRoomForWords + 10 || tally.total() == 0) return words.substr(0, columns);
  const std::size_t cells = std::min(kMostCells, columns - kRoomForWords);
  const std::size_t ended = cells * tally.ended() / tally.total();
  const std::size_t begun = cells * (tally.ended() + tally.running) / tally.total();
  const std::string bar =
      std::string(ended, '#') + std::string(begun - ended, '=') + std::string(cells - begun, '.');
  return fmt::format("[{}] {}", bar, words).substr(0, columns);
}

}  // namespace allot::cli::follow
