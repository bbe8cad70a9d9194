// The input as events for srun's exchange: a byte for the kind and the slot or rank, a length, and a frame.

#include "fuzz.h"
#include "mpi/exchange.h"
#include "mpi/link/link.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  using namespace allot::mpi;
  MpiExchange exchange({{0, 2}, {1}, {3}});
  PieceJoiner joiner;
  bool is_aborted = false;
  for (std::string_view text = fuzz::as_text(data, size); text.size() >= 2;) {
    const std::uint32_t kind = static_cast<std::uint8_t>(text[0]) / 4 % 4;
    const std::uint32_t whom = static_cast<std::uint8_t>(text[0]) % 4;
    const std::string_view frame = text.substr(2, static_cast<std::uint8_t>(text[1]));
    text.remove_prefix(2 + frame.size());

    const auto actions = kind == 3   ? exchange.slot_ended(whom)
                         : kind == 2 ? exchange.task_ended(whom, frame.size())
                                     : exchange.take(whom, frame);
    ALLOT_ASSERT(!is_aborted || (!actions.abort && actions.frames.empty()));
    is_aborted |= actions.abort.has_value();
    for (const auto& sent : actions.frames)
      ALLOT_ASSERT(sent.slot.value_or(0) < 3 && joiner.take(sent.bytes));
  }
  return 0;
}
