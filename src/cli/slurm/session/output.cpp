#include "cli/slurm/session/output.h"

#include <algorithm>
#include <cerrno>

namespace allot::cli::session {

Output::Output(std::uint32_t tasks) : label_width_(std::to_string(std::max(tasks, 1U) - 1).size()) {}

void Output::add(Stream& stream, std::string text) {
  if (std::exchange(states_[&stream].open_line, std::nullopt)) text.insert(0, "\n");
  queue_.push_back({.stream = &stream, .text = std::move(text)});
}

void Output::add_labelled(Stream& stream, std::uint32_t rank, std::string_view text) {
  std::optional<std::uint32_t>& open_line = states_[&stream].open_line;
  const std::string label = fmt::format("{:>{}}: ", rank, label_width_);
  std::string lines;
  while (!text.empty()) {
    if (open_line != rank) lines.append(open_line ? "\n" : "").append(label);
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    lines += line;
    open_line = line.ends_with('\n') ? std::nullopt : std::optional(rank);
    text.remove_prefix(line.size());
  }
  queue_.push_back({.stream = &stream, .text = std::move(lines)});
}

void Output::mark(Event event) {
  if (queue_.empty() || queue_.back().event) queue_.emplace_back();
  queue_.back().event = event;
}

void Output::end_lines() {
  for (const auto& [stream, state] : states_) {
    if (state.open_line) add(*stream, "");
  }
}

Output::Progress Output::advance() {
  Progress progress;
  for (; !queue_.empty(); queue_.pop_front(), written_ = 0) {
    const Piece& piece = queue_.front();
    while (written_ < piece.text.size() && !states_[piece.stream].has_failed) {
      const ssize_t count = piece.stream->write(std::string_view(piece.text).substr(written_));
      if (count >= 0) {
        written_ += static_cast<std::size_t>(count);
      } else if (errno == EAGAIN) {
        return progress;
      } else if (errno != EINTR) {
        progress.failures.push_back({piece.stream, errno});
        states_[piece.stream].has_failed = true;
      }
    }
    if (piece.event) progress.done.push_back(*piece.event);
  }
  return progress;
}

void Output::prepare(Poller& poller) const {
  if (queue_.empty()) return;
  if (queue_.front().stream == nullptr) return poller.wake_by({});
  poller.watch(queue_.front().stream->descriptor(), POLLOUT);
}

}  // namespace allot::cli::session
