#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "http/message.h"
#include "model/asker.h"

namespace allot::web {

struct Route;
struct Admission;
class Service;

inline constexpr std::string_view kJsonType = "application/json";

// Whose token a request has.
struct Visitor {
  Uid uid{};
  Gid gid{};
  std::string user;
  std::string group;
  bool is_operator = false;  // Or an administrator.
  bool is_administrator = false;
  bool sees_all = false;  // PrivateData hides nothing from them.
  bool may_impersonate = false;
};

// One request that has found its route.
class Exchange {
 public:
  Exchange(Service& service, const Route& route, const http::Request& request, http::Response& response,
           Admission* admission);

  const http::Request& request() const { return request_; }
  http::Response& response() { return response_; }
  Service& service() { return service_; }

  bool has_visitor() const { return admission_ != nullptr; }
  const Visitor& visitor() const;
  const Admission& admission() const;

  // Asks as the visitor, through the same queue and table of rights as a command. Every call fails once the
  // token has expired or been revoked.
  model::Asker& controller();

  const std::string& part(std::string_view name) const;  // What stands for `{name}` in the route's path.
  std::optional<std::string> parameter(std::string_view name) const;  // Repeats are joined by commas.

  Result<> send(std::string_view content_type, std::string_view body);

  // Sends JSON that is dear to make and that many ask for. It is made once for all who see the same, and kept
  // for a time in proportion to what it cost. `key` must tell apart all that `make` depends on but the
  // visitor.
  Result<> send_shared(const std::string& key, const std::function<Result<std::string>()>& make);

  std::span<const Route* const> all_routes() const;

 private:
  Service& service_;
  const Route& route_;
  const http::Request& request_;
  http::Response& response_;
  Admission* admission_;
};

}  // namespace allot::web
