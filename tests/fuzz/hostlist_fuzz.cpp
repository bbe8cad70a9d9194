// Folding the names of a host list and expanding them again gives the same names.

#include "base/hostlist.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  const std::string_view text = fuzz::as_text(data, size);
  if (fuzz::may_expand_greatly(text)) return 0;
  const auto names = expand_hostlist(text);
  if (!names) return 0;
  const auto again = expand_hostlist(fold_hostlist(*names));
  ALLOT_ASSERT(again && *again == *names);
  const auto sorted = expand_hostlist(fold_sorted_hostlist(*names));
  ALLOT_ASSERT(sorted && std::ranges::is_sorted(*sorted, natural_less));
  return 0;
}
