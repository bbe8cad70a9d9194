#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace allot::web {

using Json = nlohmann::ordered_json;

// Users' text need not be UTF-8, and what is not is replaced.
inline std::string json_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace allot::web
