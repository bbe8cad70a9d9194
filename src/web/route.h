#pragma once

#include <span>
#include <string_view>

#include "web/exchange.h"

namespace allot::api {
struct Schema;
}

namespace allot::web {

struct Parameter {
  std::string_view name;
  std::string_view help;
};

enum class Access {
  token,    // 401 without a valid one.
  public_,  // The exchange has no visitor and no controller.
  local,    // Public on loopback, where PrivateData hides nothing. Otherwise it needs a token.
  link,     // It needs a link from `allot web`, which no other route takes.
};

// One row both routes a request and describes it for OpenAPI.
struct Route {
  std::string_view method;
  std::string_view path;  // `/jobs/{id}`. A slash at its end, or the request's, makes no difference.

  // It runs on a thread of its own, and may block. Its error becomes the response, with the status that the
  // fault calls for: 400 unless web/faults.cpp has another.
  Result<> (*serve)(Exchange&) = nullptr;

  std::string_view id;  // OpenAPI's operationId. A route without one is left out of the description.
  std::string_view summary;
  std::span<const Parameter> parameters;  // Of the query. A request with any other is refused.
  const api::Schema* takes = nullptr;
  const api::Schema* gives = nullptr;
  Access access = Access::token;
};

bool fits(const Route& route, const http::Request& request);  // By their paths alone.

using Routes = std::span<const Route>;

}  // namespace allot::web
