#include "web/slurm/query.h"

#include "base/text.h"
#include "cli/slurm/job_options/setters.h"

namespace allot::web {

// All but two ask for what holds anyway.
Result<ShowFlags> read_show_flags(const Exchange& exchange) {
  const std::string words = to_upper(exchange.parameter("flags").value_or(""));
  ShowFlags flags;
  for (const std::string_view word : split_list(words)) {
    const Result<> known = cli::job_options::expect_words(
        word, "", {"ALL", "FUTURE", "DETAIL", "MIXED", "LOCAL", "SIBLING", "FEDERATION"});
    if (!known) return fail("flags: {}", known.error().message);
    flags.all |= word == "ALL";
    flags.future |= word == "FUTURE";
  }
  return flags;
}

}  // namespace allot::web
