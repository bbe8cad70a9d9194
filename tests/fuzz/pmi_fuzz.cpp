// The input as a command of each PMI version, and as what two tasks say to their server, changing at each
// NUL.

#include "base/text.h"
#include "fuzz.h"
#include "mpi/pmi/server.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  using namespace allot::mpi;
  const std::string_view text = fuzz::as_text(data, size);

  std::string_view unread = text;
  bool is_padded = false;
  if (const auto command = decode_pmi(PmiVersion::two, unread, is_padded); command && *command) {
    const std::string encoded = encode_pmi(PmiVersion::two, **command);
    unread = encoded;
    is_padded = false;
    const auto again = decode_pmi(PmiVersion::two, unread, is_padded);
    ALLOT_ASSERT(again && *again == *command && unread.empty());
  }

  pb::MpiSetup setup;
  setup.add_slots()->add_ranks(0);
  setup.mutable_slots(0)->add_ranks(1);
  PmiServer server(setup);
  std::size_t task = 0;
  for (const std::string_view bytes : split(text, '\0')) {
    for (const pb::MpiMessage& message : server.take_from_task(task++ % 2, bytes).messages) {
      // With one slot, srun's answer is what it was sent.
      if (message.has_finalized() || (message.has_fence() && !message.more()))
        ALLOT_ASSERT(server.take_from_srun(message));
    }
  }
  return 0;
}
