#include "cli/slurm/session/stream.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

namespace allot::cli::session {

Stream::Way Stream::find_way(int access, Fd& twin) const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) return Way::file;
  if (S_ISSOCK(status.st_mode)) return Way::socket;
  const bool is_terminal = S_ISCHR(status.st_mode) && isatty(descriptor_) == 1;
  if (!is_terminal && !S_ISFIFO(status.st_mode)) return Way::file;
  if ((fcntl(descriptor_, F_GETFL) & O_ACCMODE) == (access == O_RDONLY ? O_WRONLY : O_RDONLY))
    return Way::file;
  // To open the master side of a terminal again would make a new one.
  if (unsigned number = 0; is_terminal && ioctl(descriptor_, TIOCGPTN, &number) == 0) return Way::guarded;
  const std::string path = fmt::format("/proc/self/fd/{}", descriptor_);
  twin.reset(open(path.c_str(), access | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  return twin ? Way::twin : Way::guarded;
}

bool Stream::is_ready(short event) const {
  pollfd watched{descriptor_, event, 0};
  if (poll(&watched, 1, 0) > 0) return true;
  errno = EAGAIN;
  return false;
}

ssize_t Stream::read(std::span<char> buffer) {
  if (reading_ == Way::unknown) reading_ = find_way(O_RDONLY, reader_);
  if (reading_ == Way::socket) return recv(descriptor_, buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (reading_ == Way::guarded && !is_ready(POLLIN)) return -1;
  return ::read(reader_ ? reader_.get() : descriptor_, buffer.data(), buffer.size());
}

ssize_t Stream::write(std::string_view bytes) {
  if (writing_ == Way::unknown) writing_ = find_way(O_WRONLY, writer_);
  if (writing_ == Way::socket) return send(descriptor_, bytes.data(), bytes.size(), MSG_DONTWAIT);
  if (writing_ == Way::guarded) {  // A pipe that polls as writable takes this much at once.
    if (!is_ready(POLLOUT)) return -1;
    bytes = bytes.substr(0, PIPE_BUF);
  }
  return ::write(writer_ ? writer_.get() : descriptor_, bytes.data(), bytes.size());
}

bool Stream::is_in_background() const {
  const pid_t foreground = tcgetpgrp(descriptor_);
  unsigned number = 0;
  return foreground > 0 && foreground != getpgrp() && ioctl(descriptor_, TIOCGPTN, &number) != 0;
}

void fill_standard_streams() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

std::optional<pb::TerminalSize> terminal_size(int descriptor) {
  winsize window{};
  if (ioctl(descriptor, TIOCGWINSZ, &window) != 0) return std::nullopt;
  pb::TerminalSize size;
  size.set_rows(window.ws_row);
  size.set_columns(window.ws_col);
  return size;
}

RawTerminal::RawTerminal(int descriptor) : descriptor_(descriptor) {
  if (termios settings{}; tcgetattr(descriptor, &settings) == 0) before_ = settings;
  renew();
}

RawTerminal::~RawTerminal() {
  if (before_) tcsetattr(descriptor_, TCSANOW, &*before_);
}

void RawTerminal::renew() const {
  if (!before_) return;
  termios settings = *before_;
  cfmakeraw(&settings);
  tcsetattr(descriptor_, TCSANOW, &settings);
}

}  // namespace allot::cli::session
