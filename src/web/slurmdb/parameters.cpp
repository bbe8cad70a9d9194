#include "web/slurmdb/parameters.h"

#include "base/text.h"

namespace allot::web::slurmdb {

Result<> refuse_blank(const Exchange& exchange, std::string_view name) {
  const std::optional<std::string> value = exchange.parameter(name);
  if (value && split_list(*value).empty()) return fail("the parameter '{}' is empty", name);
  return {};
}

Result<bool> is_set(const Exchange& exchange, std::string_view name) {
  const std::optional<std::string> value = exchange.parameter(name);
  if (!value) return false;
  const std::optional<bool> answer = value->empty() ? true : parse_yes_no(*value);
  if (!answer) return fail("the parameter '{}' takes true or false", name);
  return *answer;
}

}  // namespace allot::web::slurmdb
