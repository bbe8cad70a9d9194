// The input is a UsageQuery, and then a TransactionQuery. Each gets an answer or a refusal, and never makes
// bad SQL.

#include "empty_history.h"
#include "fuzz.h"
#include "store/history.h"
#include "wire_mutator.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  static const auto reader = fuzz::open_empty_history();
  const auto is_refusal = [](const Error& error) {
    return error.message.find("/history.db: ") == std::string::npos;
  };
  if (pb::UsageQuery query;
      query.ParseFromArray(data, static_cast<int>(size)) && !fuzz::may_expand_greatly(query.nodes())) {
    const auto report = reader->report(query, Time{std::chrono::days{20'000}});
    ALLOT_ASSERT(report ? report->rows().empty() : is_refusal(report.error()));
  }
  if (pb::TransactionQuery query; query.ParseFromArray(data, static_cast<int>(size))) {
    const auto page = reader->transactions(query);
    ALLOT_ASSERT(page ? page->transactions().empty() : is_refusal(page.error()));
  }
  return 0;
}
