#pragma once

#include "base/time.h"
#include "web/exchange.h"
#include "web/json.h"

namespace allot::web::dashboard {

Result<Json> job_list(Exchange& exchange);
Result<Json> job_page(Exchange& exchange);
Result<Json> node_map(Exchange& exchange);
Result<Json> node_list(Exchange& exchange);
Result<Json> plan(Exchange& exchange);

// A parameter that is a whole number, if it is given.
Result<std::optional<std::uint64_t>> number_parameter(const Exchange& exchange, std::string_view name);

// A parameter that is a host list, if it is given. A long one is refused, since the event loop would expand
// it.
Result<std::optional<std::string>> hostlist_parameter(const Exchange& exchange, std::string_view name);

// Seconds since the epoch, or null.
inline Json seconds_if(bool is_known, std::int64_t ms) {
  return is_known ? Json(whole_seconds(from_ms(ms)).count()) : Json();
}

inline Json text_if_any(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace allot::web::dashboard
