#include "mpi/link/link.h"

#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>

#include "base/process.h"
#include "mpi/message.h"

namespace allot::mpi {
namespace {

Result<> check_setup(const pb::MpiSetup& setup) {
  if (setup.own_slot() >= static_cast<std::uint32_t>(setup.slots_size()))
    return fail("this node has no slot");
  std::vector<bool> is_placed(world_size(setup));
  for (const auto& slot : setup.slots()) {
    if (slot.ranks().empty()) return fail("node {} has no ranks", slot.node());
    for (const std::uint32_t rank : slot.ranks()) {
      if (rank >= is_placed.size() || is_placed[rank]) return fail("rank {} is out of place", rank);
      is_placed[rank] = true;
    }
  }
  return {};
}

// What is sent to a step is meant for its tasks, which need their server for as long as they last.
void block_signals() {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
}

}  // namespace

pollfd Stream::awaits(bool input) const {
  return {socket_.get(), static_cast<short>((input ? POLLIN : 0) | (is_flushed() ? 0 : POLLOUT)), 0};
}

std::string Stream::read() {
  if (!socket_) return {};
  std::array<char, 65'536> buffer;
  const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count > 0) return {buffer.data(), static_cast<std::size_t>(count)};
  if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
    socket_.reset();
    flush();
  }
  return {};
}

void Stream::write(std::string_view bytes) {
  output_ += bytes;
  flush();
}

void Stream::flush() {
  while (socket_ && written_ < output_.size()) {
    const ssize_t count = send(socket_.get(), output_.data() + written_, output_.size() - written_,
                               MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (count < 0) break;  // read() closes it, once the peer's last words are in.
    written_ += static_cast<std::size_t>(count);
  }
  std::string().swap(output_);
  written_ = 0;
}

Result<std::optional<pb::MpiMessage>> PieceJoiner::take(std::string_view frame) {
  pb::MpiMessage message;
  if (!message.ParseFromArray(frame.data(), static_cast<int>(frame.size())))
    return fail("a message from srun cannot be read");
  if (!message.has_fence() && !message.has_answer()) return message;

  const std::string key =
      message.has_fence() ? fence_key(message.fence()) : fmt::format("rank {}", message.answer().rank());
  std::string& data = partial_[key];
  if (data.size() + message.data().size() > kExchangeBytes)
    return fail(Fault::too_large, "a message from srun is over {} bytes", kExchangeBytes);
  data += message.data();
  if (message.more()) return std::nullopt;
  message.set_data(std::move(data));
  partial_.erase(key);
  return message;
}

Result<pb::MpiSetup> Link::receive_setup() {
  while (is_open()) {
    pollfd awaited = awaits();
    poll(&awaited, 1, -1);
    decoder_.feed(stream_.read());
    ALLOT_ASSIGN(const auto frame, decoder_.next());
    if (!frame) continue;
    pb::MpiSetup setup;
    if (!setup.ParseFromArray(frame->data(), static_cast<int>(frame->size())))
      return fail("the step's layout cannot be read");
    ALLOT_TRY(check_setup(setup));
    return setup;
  }
  return fail("allot-step left before it gave the step's layout");
}

void Link::send_ready(const pb::MpiReady& ready) {
  is_ready_ = true;
  send_frame(ready.SerializeAsString());
}

void Link::send_failure(const char* program, const std::string& words) {
  if (is_ready_) {
    std::fprintf(stderr, "%s: %s\n", program, words.c_str());
    return;
  }
  pb::MpiReady ready;
  ready.set_error(words);
  send_ready(ready);
}

void Link::send(const pb::MpiMessage& message, std::string_view data) {
  if (data.empty()) {
    send_frame(message.SerializeAsString());
    return;
  }
  for (const std::string& piece : cut_into_pieces(message, data)) send_frame(piece);
}

void Link::send_frame(std::string_view frame) {
  std::string bytes;
  append_frame(bytes, frame);
  stream_.write(bytes);
}

Result<std::vector<pb::MpiMessage>> Link::transfer() {
  stream_.flush();
  decoder_.feed(stream_.read());
  std::vector<pb::MpiMessage> messages;
  for (;;) {
    ALLOT_ASSIGN(const auto frame, decoder_.next());
    if (!frame) return messages;
    ALLOT_ASSIGN(auto message, joiner_.take(*frame));
    if (message) messages.push_back(std::move(*message));
  }
}

std::uint32_t world_size(const pb::MpiSetup& setup) {
  std::uint32_t size = 0;
  for (const auto& slot : setup.slots()) size += slot.ranks_size();
  return size;
}

std::string world_name(const pb::MpiSetup& setup) {
  return fmt::format("allot.{}.{}.{}", setup.job_id(), setup.attempt(), setup.step());
}

int run_server(const char* program, Result<> (*serve)(Link& link, const pb::MpiSetup& setup)) {
  struct stat status{};
  if (fstat(kPassedDescriptor, &status) != 0 || !S_ISSOCK(status.st_mode)) {
    std::fprintf(stderr, "%s is started by allot-step, not by hand\n", program);
    return 2;
  }
  block_signals();
  raise_descriptor_limit();
  Link link{Fd(kPassedDescriptor)};
  const Result<> served =
      link.receive_setup().and_then([&](const auto& setup) { return serve(link, setup); });
  if (!served) link.send_failure(program, served.error().message);
  return served ? 0 : 1;
}

}  // namespace allot::mpi
