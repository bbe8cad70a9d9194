#pragma once

#include "config/keys.h"
#include "model/config.h"

// allot.conf's keys for HTTP. They are read in this order.
namespace allot::config::http_key {

Result<Verdict> certificate(model::Settings& settings, std::string_view value);
Result<Verdict> key(model::Settings& settings, std::string_view value);
Result<Verdict> listen(model::Settings& settings, std::string_view value);
Result<Verdict> url(model::Settings& settings, std::string_view value);

bool is_loopback(const std::string& host);

}  // namespace allot::config::http_key
