#pragma once

#include <map>

#include "agent.pb.h"
#include "controller/commons_line.h"
#include "core/effects.h"
#include "model/role.h"
#include "net/connection.h"
#include "store/lease.h"

namespace allot::controller {

// Carries commands' requests to the leaders of sibling clusters, and theirs here, as letters in the database.
// So clusters need no network path to each other, and no authority in common.
class PostOffice {
 public:
  // Stands for a sibling's leader, as it speaks with one role.
  struct Guest {
    std::string cluster;
    Epoch epoch{};
    model::CertificateRole role{};

    auto operator<=>(const Guest&) const = default;
  };

  using OnMessage = std::function<void(const Guest&, pb::AgentMessage&)>;
  using OnReply = std::function<void(Result<std::string> reply)>;

  PostOffice(CommonsLine& line, OnMessage on_message) : line_(line), on_message_(std::move(on_message)) {}

  void open(std::string cluster, Epoch epoch);
  void forget_all();  // When the line closes.
  void collect();

  // `relay` is all but its stream's number. If that leader goes, the outcome is unknown.
  void ask(const Guest& host, core::WaiterId waiter, pb::Relay relay, OnReply on_reply);
  void withdraw(core::WaiterId waiter);
  void review(const store::Lease::Roll& roll);

  // What is sent on it goes back to the guest.
  std::unique_ptr<net::Connection> connect_to(const Guest& guest);

 private:
  class ReturnPost;
  struct Asked {
    Guest host;
    OnReply on_reply;
  };

  void post_to_host(const Guest& host, const pb::AgentMessage& message);
  void post(const Guest& to, pb::Letter letter);
  void open_letter(const pb::Letter& letter);

  CommonsLine& line_;
  OnMessage on_message_;
  std::string cluster_;
  Epoch epoch_{};
  std::map<core::WaiterId, Asked> asked_;
  std::size_t unposted_bytes_ = 0;
  bool is_collecting_ = false;
  bool has_more_ = false;
};

}  // namespace allot::controller
