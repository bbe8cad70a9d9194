#include "cli/terminal.h"

#include <grp.h>
#include <pwd.h>

#include <cerrno>
#include <cstdio>

#include "base/text.h"
#include "base/version.h"

namespace allot::cli {
namespace {

std::string_view command_name = "allot";

void report(std::string_view command, std::string_view level, std::string_view message) {
  print_to_stderr(fmt::format("{}: {}: {}\n", command, level, message));
}

// How many bytes at the front of `text` make a control character: C0, DEL, or C1 in UTF-8.
std::size_t control_bytes(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x20 || first == 0x7F) return 1;
  return first == 0xC2 && text.size() > 1 && (static_cast<unsigned char>(text[1]) & 0xE0U) == 0x80 ? 2 : 0;
}

// How many bytes at the front of `text` make a tab or a change of colour, which sites lay messages out with.
std::size_t styling_bytes(std::string_view text) {
  if (text.starts_with('\t')) return 1;
  const std::size_t end = text.starts_with("\x1b[") ? text.find_first_not_of("0123456789;", 2) : text.npos;
  return end != text.npos && text[end] == 'm' ? end + 1 : 0;
}

std::string printable_with_styling(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t styling = styling_bytes(text);
    const std::string piece(text.substr(0, styling > 0 ? styling : text.find_first_of("\t\x1b", 1)));
    shown += styling > 0 ? piece : printable(piece);
    text.remove_prefix(piece.size());
  }
  return shown;
}

// Threads of the controller use it too.
template <typename Id, typename Entry>
std::optional<Id> find_id(std::string_view name, auto look_up, std::uint32_t Entry::* id) {
  constexpr std::size_t kLargestEntry = std::size_t{16} << 20U;
  Entry entry{};
  Entry* found = nullptr;
  std::string room(4096, '\0');
  while (look_up(std::string(name).c_str(), &entry, room.data(), room.size(), &found) == ERANGE &&
         room.size() < kLargestEntry)
    room.resize(4 * room.size());
  const auto number = found != nullptr ? std::optional(entry.*id) : parse_number<std::uint32_t>(name);
  return number ? std::optional(Id{*number}) : std::nullopt;
}

}  // namespace

void print(std::string_view text) {
  if (!text.empty()) std::fwrite(text.data(), 1, text.size(), stdout);
}

void print_to_stderr(std::string_view text) {
  std::fflush(stdout);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

std::string printable(std::string text) {
  const std::string_view all = text;
  std::string escaped;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < all.size(); ++at) {
    const std::size_t length = control_bytes(all.substr(at));
    if (length == 0) continue;
    escaped += all.substr(copied, at - copied);
    for (const unsigned char byte : all.substr(at, length)) escaped += fmt::format("\\x{:02x}", byte);
    copied = at + length;
  }
  if (copied > 0) text.replace(0, copied, escaped);
  return text;
}

int report_error(std::string_view command, std::string_view message) {
  report(command, "error", message);
  return 1;
}

int flush_output(int status) {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
  return report_error("allot", "cannot write to standard output");
}

void report_warning(std::string_view command, std::string_view message) {
  report(command, "warning", message);
}

void set_command_name(std::string_view name) { command_name = name; }
std::string_view running_command() { return command_name; }

void report_note(std::string_view note, bool is_error) {
  if (note.ends_with('\n')) note.remove_suffix(1);
  for (const std::string_view line : split(note, '\n'))
    print_to_stderr(
        fmt::format("{}: {}{}\n", command_name, is_error ? "error: " : "", printable_with_styling(line)));
}

std::optional<std::string> read_input_line() {
  std::string line;
  for (int next = 0; (next = std::getchar()) != '\n'; line += static_cast<char>(next)) {
    if (next == EOF) return line.empty() ? std::nullopt : std::optional(line);
  }
  return line;
}

int print_slurm_version() {
  print(fmt::format("slurm {}\n", kSlurmVersion));
  return 0;
}

std::optional<Uid> find_user(std::string_view name) {
  return find_id<Uid>(name, getpwnam_r, &passwd::pw_uid);
}
std::optional<Gid> find_group(std::string_view name) {
  return find_id<Gid>(name, getgrnam_r, &group::gr_gid);
}

}  // namespace allot::cli
