#include "api/requests/values.h"

#include "cli/slurm/job_options/setters.h"

namespace allot::api::requests {

Result<std::optional<std::int64_t>> read_time(const In& in) {
  constexpr std::int64_t kEndOfYear9999 = 253'402'300'799;
  if (in.is_blank()) return std::nullopt;
  if (!in.integer()) return in.text().and_then(cli::job_options::future_time_ms);
  ALLOT_ASSIGN(const std::int64_t seconds, read_between(in, 0, kEndOfYear9999));
  return seconds * 1000;
}

Result<std::int64_t> read_between(const In& in, std::int64_t least, std::int64_t most) {
  ALLOT_ASSIGN(const std::int64_t number, in.integer());
  if (number < least || number > most) return fail("expected a number from {} to {}", least, most);
  return number;
}

Result<> read_text(const In& in, std::string& text) {
  ALLOT_ASSIGN(text, in.text());
  return {};
}

Result<> check_listed(std::size_t count) {
  if (count > kMostListed) return fail("it lists {}, and the limit is {}", count, kMostListed);
  return {};
}

}  // namespace allot::api::requests
