#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"

// How pam_allot_adopt reaches an extern step. While its job runs, the step listens on a packet socket, its
// door, in the spool. A visit is one request and one answer, about the process that has connected. A door
// that is shut, or is closed without an answer, belongs to a job that is not running.
//
// Both sides are built from this header alone, and either may be the older: only add to it.
namespace allot::pam {

inline constexpr std::string_view kDoorsFolder = "logins";

inline constexpr char kAdopt = 'a';
inline constexpr char kLeave = 'l';  // The login is ending, so this is the last chance to measure it.

// An answer starts with one of these. It comes with the job's mount namespace, if there is one.
inline constexpr char kAgreed = '+';   // Then NAME=value entries, each ended by a NUL.
inline constexpr char kRefused = '-';  // Then the cause.
inline constexpr std::size_t kAnswerBytes = 32768;

struct DoorName {
  std::uint32_t uid = 0;
  std::int64_t started_ms = 0;
  std::uint32_t job = 0;
  std::string step;  // The allot-step's name in the spool.

  std::string text() const {
    return std::to_string(uid) + '.' + std::to_string(started_ms) + '.' + std::to_string(job) + '.' + step;
  }

  static std::optional<DoorName> parse(std::string_view text) {
    const auto next = [&] {
      const std::string_view part = text.substr(0, text.find('.'));
      text.remove_prefix(std::min(part.size() + 1, text.size()));
      return part;
    };
    const auto uid = parse_number<std::uint32_t>(next());
    const auto started_ms = parse_number<std::int64_t>(next());
    const auto job = parse_number<std::uint32_t>(next());
    if (!uid || !started_ms || !job || text.empty()) return std::nullopt;
    return DoorName{*uid, *started_ms, *job, std::string(text)};
  }
};

}  // namespace allot::pam
