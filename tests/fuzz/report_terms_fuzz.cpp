// The input is what follows `sreport`, a word to a line. It gives a report or a refusal.

#include "base/text.h"
#include "cli/slurm/sreport/reports.h"
#include "empty_history.h"
#include "fuzz.h"
#include "store/history.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  static const auto reader = fuzz::open_empty_history();
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (fuzz::may_expand_greatly(text)) return 0;
  constexpr Time kNow{std::chrono::days{20'000}};
  const auto ask = [&](const pb::Request& request) -> Result<pb::Reply> {
    pb::Reply reply;
    if (request.has_usage_query()) {
      ALLOT_ASSIGN(*reply.mutable_usage_report(), reader->report(request.usage_query(), kNow));
    }
    return reply;
  };
  const std::vector<std::string_view> lines = split(text, '\n');
  const std::vector<std::string> words(lines.begin(), lines.end());
  const auto report = cli::sreport::write_report(ask, {}, words, kNow);
  ALLOT_ASSERT(report ? report->ends_with('\n') : !report.error().message.empty());
  const auto events = cli::sreport::list_events(ask, {}, words, kNow);
  ALLOT_ASSERT(events ? events->ends_with('\n') : !events.error().message.empty());
  return 0;
}
