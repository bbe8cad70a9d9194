#pragma once

#include <array>

#include "web/route.h"

namespace allot::web::slurmdb {

// A route's parameters, out of a table whose rows also say what each does.
template <typename Row, std::size_t kSize>
constexpr std::array<Parameter, kSize> parameters_of(const Row (&rows)[kSize]) {
  std::array<Parameter, kSize> parameters;
  for (std::size_t at = 0; at < kSize; ++at) parameters[at] = {rows[at].name, rows[at].help};
  return parameters;
}

// Fails if the parameter is there and lists nothing, as when a script's variable is unset.
Result<> refuse_blank(const Exchange& exchange, std::string_view name);

// Whether the parameter is there, and does not say no.
Result<bool> is_set(const Exchange& exchange, std::string_view name);

}  // namespace allot::web::slurmdb
