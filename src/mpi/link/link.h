#pragma once

#include <poll.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/frame.h"
#include "base/result.h"
#include "mpi.pb.h"

// What the two servers share.
namespace allot::mpi {

// A stream socket that never blocks. What is written after it has closed is dropped.
class Stream {
 public:
  explicit Stream(Fd socket) : socket_(std::move(socket)) {}

  bool is_open() const { return static_cast<bool>(socket_); }
  bool is_flushed() const { return output_.empty(); }
  pollfd awaits(bool input) const;

  std::string read();  // Whatever has come, which may be nothing.
  void write(std::string_view bytes);
  void flush();

 private:
  Fd socket_;
  std::string output_;
  std::size_t written_ = 0;
};

// Joins the pieces that cut_into_pieces() makes. Those of different fences and answers may be mixed.
class PieceJoiner {
 public:
  Result<std::optional<pb::MpiMessage>> take(std::string_view frame);

 private:
  std::map<std::string, std::string> partial_;
};

// A server's socket to allot-step, and through it to srun.
class Link {
 public:
  explicit Link(Fd socket) : stream_(std::move(socket)) {}

  bool is_open() const { return stream_.is_open(); }
  bool is_flushed() const { return stream_.is_flushed(); }
  pollfd awaits() const { return stream_.awaits(true); }

  // Waits for the first frame, and checks that its ranks are 0, 1, 2, ..., each once.
  Result<pb::MpiSetup> receive_setup();
  void send_ready(const pb::MpiReady& ready);
  // In place of send_ready(), or else to standard error.
  void send_failure(const char* program, const std::string& words);

  void send(const pb::MpiMessage& message, std::string_view data = {});

  // Writes what it can, and returns the messages that have come whole.
  Result<std::vector<pb::MpiMessage>> transfer();

 private:
  void send_frame(std::string_view frame);

  Stream stream_;
  FrameDecoder decoder_;
  PieceJoiner joiner_;
  bool is_ready_ = false;
};

std::uint32_t world_size(const pb::MpiSetup& setup);
std::string world_name(const pb::MpiSetup& setup);
inline const pb::MpiSetup::Slot& own_slot(const pb::MpiSetup& setup) {
  return setup.slots(static_cast<int>(setup.own_slot()));
}

// A server's main(). `serve` returns once the link has closed.
int run_server(const char* program, Result<> (*serve)(Link& link, const pb::MpiSetup& setup));

}  // namespace allot::mpi
