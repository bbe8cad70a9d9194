#include "config/findings.h"

#include <algorithm>

#include <fmt/core.h>

namespace allot::config {

std::string describe(const Finding& finding) {
  if (finding.subject.empty()) return fmt::format("{}: {}", finding.where, finding.note);
  const std::string_view verdict = finding.kind == Kind::honoured     ? "honoured"
                                   : finding.kind == Kind::not_needed ? "not needed here"
                                   : finding.kind == Kind::doubt      ? "without effect"
                                                                      : "not supported";
  return fmt::format("{}: {} is {}{}{}", finding.where, finding.subject, verdict,
                     finding.note.empty() ? "" : ": ", finding.note);
}

Place Findings::add_file(std::string name) {
  files_.push_back(std::move(name));
  return {static_cast<std::uint32_t>(files_.size() - 1), 0};
}

std::string Findings::where(Place place) const {
  const std::string& file = files_.at(place.file);
  return place.line == 0 ? file : fmt::format("{}:{}", file, place.line);
}

void Findings::mistake(Place place, std::string note) { add(place, Kind::mistake, {}, std::move(note)); }

void Findings::doubt(Place place, std::string note) { add(place, Kind::doubt, {}, std::move(note)); }

void Findings::classify(Place place, Kind kind, std::string_view subject, std::string_view why) {
  std::string identity(subject);
  identity.append(1, static_cast<char>(kind)).append(why);
  const auto [entry, is_new] = classified_.try_emplace(std::move(identity), found_.size());
  if (is_new) {
    add(place, kind, std::string(subject), std::string(why));
  } else {
    ++found_[entry->second].second.repeats;
  }
}

bool Findings::has_mistakes() const {
  return std::ranges::any_of(found_, [](const auto& entry) { return entry.second.kind == Kind::mistake; });
}

std::vector<Finding> Findings::in_order() && {
  std::ranges::stable_sort(found_, {}, &std::pair<Place, Finding>::first);
  std::vector<Finding> findings;
  findings.reserve(found_.size());
  for (auto& [place, finding] : found_) findings.push_back(std::move(finding));
  return findings;
}

void Findings::add(Place place, Kind kind, std::string subject, std::string note) {
  found_.emplace_back(place, Finding{kind, where(place), std::move(subject), std::move(note)});
}

}  // namespace allot::config
