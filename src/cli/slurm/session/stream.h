#pragma once

#include <termios.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/result.h"
#include "task.pb.h"

namespace allot::cli::session {

// A descriptor that is read or written without blocking, and without changing flags that others share.
class Stream {
 public:
  Stream(int inherited, std::string name) : descriptor_(inherited), name_(std::move(name)) {}
  Stream(Fd file, std::string name)
      : descriptor_(file.get()), name_(std::move(name)), file_(std::move(file)) {}

  int descriptor() const { return descriptor_; }  // To poll.
  const std::string& name() const { return name_; }

  // As read(2) and write(2), with EAGAIN where they would block.
  ssize_t read(std::span<char> buffer);
  ssize_t write(std::string_view bytes);

  // It is our terminal, and another process group has it.
  bool is_in_background() const;

 private:
  enum class Way { unknown, file, socket, twin, guarded };

  Way find_way(int access, Fd& twin) const;
  bool is_ready(short event) const;

  int descriptor_;
  std::string name_;
  Fd file_;
  Way reading_ = Way::unknown;
  Way writing_ = Way::unknown;
  Fd reader_;  // Twins: the same pipe or terminal, opened again with flags of our own.
  Fd writer_;
};

// Opens /dev/null in place of any standard stream that is closed, so that no socket takes its number.
void fill_standard_streams();

// Nothing if it is not a terminal.
std::optional<pb::TerminalSize> terminal_size(int descriptor);

// While it lives, every key goes through untouched, and output is not translated.
class RawTerminal {
 public:
  explicit RawTerminal(int descriptor);
  RawTerminal(const RawTerminal&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;
  ~RawTerminal();

  // For after a stop, during which the shell has put back its own settings.
  void renew() const;

 private:
  int descriptor_;
  std::optional<termios> before_;
};

}  // namespace allot::cli::session
