// The input is two task sets with `|` between. Each survives printing, and their algebra adds up.

#include "base/task_set.h"
#include "base/text.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  const std::vector<std::string_view> texts = split(fuzz::as_text(data, size), '|');
  const auto a = TaskSet::parse(texts.front());
  const auto b = TaskSet::parse(texts.back());
  if (!a || !b) return 0;
  const auto again = TaskSet::parse(a->to_string());
  ALLOT_ASSERT(again && *again == *a);
  ALLOT_ASSERT((*a | *b).size() + (*a & *b).size() == a->size() + b->size());
  ALLOT_ASSERT(((*a - *b) | (*a & *b)) == *a);
  return 0;
}
