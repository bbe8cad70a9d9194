#include "base/site_program.h"

#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <map>
#include <thread>

#include "base/file.h"
#include "base/old_linux.h"
#include "base/process.h"
#include "base/signals.h"
#include "base/text.h"

namespace allot {
namespace {

constexpr std::string_view kSitePath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

std::vector<std::string> site_environment(const std::vector<std::string>& variables) {
  constexpr std::size_t kEntryBytes = 65536;  // Users choose some, and Linux starts nothing with twice that.
  std::map<std::string_view, std::string_view> by_name{{"PATH", kSitePath}};
  for (const std::string_view entry : variables) by_name[entry.substr(0, entry.find('='))] = entry;
  std::vector<std::string> entries;
  entries.reserve(by_name.size());
  for (const auto& [name, entry] : by_name) entries.emplace_back(entry.substr(0, kEntryBytes));
  return entries;
}

// What comes through a pipe: all of it up to a bound, or with no bound, only its end.
class ProgramOutput {
 public:
  ProgramOutput(Fd pipe, std::optional<std::size_t> most_bytes)
      : pipe_(std::move(pipe)), most_bytes_(most_bytes) {
    fcntl(pipe_.get(), F_SETFL, O_NONBLOCK);
  }

  int descriptor() const { return pipe_.get(); }
  bool is_too_long() const { return most_bytes_ && bytes_read_ > *most_bytes_; }
  std::string take_text() { return std::move(text_); }

  // All that has come, or if only the end is kept, as much as a pipe holds.
  void read_some() {
    std::array<char, 65536> chunk;
    do {
      const ssize_t count = pipe_ ? read(pipe_.get(), chunk.data(), chunk.size()) : 0;
      if (count == 0) pipe_.reset();
      if (count <= 0) return;
      text_.append(chunk.data(), static_cast<std::size_t>(count));
      bytes_read_ += static_cast<std::size_t>(count);
    } while (most_bytes_ && !is_too_long());
    text_ = std::string(tail());
  }

  // Empty, or a colon and printable ASCII.
  std::string as_suffix() const {
    std::string line(trim(tail()));
    if (line.empty()) return line;
    for (char& letter : line) {
      if (letter < ' ' || letter > '~') letter = letter == '\n' || letter == '\t' ? ' ' : '?';
    }
    return (bytes_read_ > kTailBytes ? ": ..." : ": ") + line;
  }

 private:
  static constexpr std::size_t kTailBytes = 200;

  std::string_view tail() const {
    return std::string_view(text_).substr(text_.size() - std::min(text_.size(), kTailBytes));
  }

  Fd pipe_;
  std::optional<std::size_t> most_bytes_;
  std::string text_;
  std::size_t bytes_read_ = 0;
};

// A process that is stuck in the kernel is not waited for.
void kill_site_program(pid_t pid) {
  constexpr int kTries = 400;
  kill(-pid, SIGKILL);
  for (int tries = 0; tries < kTries && waitpid(pid, nullptr, WNOHANG) == 0; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
  }
}

// Returns how it failed, if it did.
std::optional<std::string> await_site_program(const SiteProgram& program, pid_t pid, ProgramOutput& output) {
  const auto started = std::chrono::steady_clock::now();
  const Fd process(open_process(pid));
  const int pause_ms = process ? 250 : 10;
  while (true) {
    std::array<pollfd, 3> watched{
        {{program.stop, POLLIN, 0}, {output.descriptor(), POLLIN, 0}, {process.get(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), pause_ms);
    int status = 0;
    const pid_t ended = waitpid(pid, &status, WNOHANG);
    if (ended < 0) return fail_errno("could not be awaited").value().message;
    output.read_some();
    if (output.is_too_long()) {
      if (ended != pid) kill_site_program(pid);
      return "wrote too much";
    }
    if (ended == pid) {
      if (WIFSIGNALED(status)) return "was killed by signal " + signal_name(WTERMSIG(status));
      if (WEXITSTATUS(status) != 0) return fmt::format("exited with status {}", WEXITSTATUS(status));
      return std::nullopt;
    }
    const bool is_late = program.timeout && std::chrono::steady_clock::now() - started >= *program.timeout;
    if (!is_late && watched[0].revents == 0) continue;
    kill_site_program(pid);
    return is_late ? fmt::format("timed out after {} s", program.timeout->count()) : "was stopped";
  }
}

Result<std::string> run_for_output(const SiteProgram& program, std::optional<std::size_t> most_bytes) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return fail_errno("cannot make a pipe for " + program.path);
  ProgramOutput output(Fd{ends[0]}, most_bytes);
  Fd theirs(ends[1]);
  std::vector<std::string> words{program.path};
  words.insert(words.end(), program.arguments.begin(), program.arguments.end());
  ALLOT_ASSIGN(const pid_t pid, spawn_detached({.words = std::move(words),
                                                .environment = site_environment(program.variables),
                                                .directory = "/",
                                                .output = theirs.get()}));
  theirs.reset();
  const auto failure = await_site_program(program, pid, output);
  if (failure) return fail("{} {}{}", program.path, *failure, output.as_suffix());
  return output.take_text();
}

}  // namespace

Result<std::vector<std::string>> expand_programs(const std::string& pattern) {
  if (pattern.find_first_of("*?[") == std::string::npos) return std::vector{pattern};
  glob_t found{};
  const int status = glob(pattern.c_str(), GLOB_ERR | GLOB_MARK | GLOB_NOSORT, nullptr, &found);
  const int cause = errno;
  std::vector<std::string> paths;
  if (status == 0) paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  if (status != 0 && status != GLOB_NOMATCH) {
    const std::string what = "cannot list " + pattern;
    errno = cause;
    return fail_errno(what);
  }
  std::erase_if(paths, [](const std::string& path) { return path.ends_with('/'); });
  std::ranges::sort(paths, std::greater{});
  return paths;
}

Result<> run_site_program(const SiteProgram& program) {
  ALLOT_TRY(run_for_output(program, std::nullopt));
  return {};
}

Result<std::string> read_site_program(const SiteProgram& program, std::size_t most_bytes) {
  return run_for_output(program, most_bytes);
}

}  // namespace allot
