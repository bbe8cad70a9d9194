// The input is a HistoryQuery. Whatever it holds, it gets a page or a refusal, and never makes bad SQL.

#include "empty_history.h"
#include "fuzz.h"
#include "store/history.h"
#include "wire_mutator.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  static const auto reader = fuzz::open_empty_history();
  pb::HistoryQuery query;
  if (!query.ParseFromArray(data, static_cast<int>(size))) return 0;
  if (fuzz::may_expand_greatly(query.filter().nodes())) return 0;
  const auto page = reader->query(query, Time{});
  ALLOT_ASSERT(page ? page->jobs().empty() : page.error().message.find("history.db") == std::string::npos);
  return 0;
}
