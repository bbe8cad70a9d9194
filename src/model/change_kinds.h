#pragma once

#include "store.pb.h"

namespace allot::model {

// Changes of these kinds pass through the commit log on their way to history, and are no part of the state.
constexpr bool is_for_history_alone(pb::Change::Kind kind) {
  return kind == pb::Change::PAST_ATTEMPT || kind == pb::Change::TRANSACTION || kind == pb::Change::INVENTORY;
}

}  // namespace allot::model
