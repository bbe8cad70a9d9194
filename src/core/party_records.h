#pragma once

namespace allot::core {

// A submission's place among the parties.
struct Membership {};

struct PartyState {};

}  // namespace allot::core
