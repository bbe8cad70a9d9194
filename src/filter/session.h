#pragma once

#include <functional>

#include "filter/job_fields.h"

struct lua_State;

// What a script can reach while it rules on a request, and the functions through which it does.
namespace allot::filter {

// Puts a query about jobs or reservations to the controller.
using Ask = std::function<Result<pb::Reply>(const pb::Request&)>;

struct Session {
  const pb::FilterCall& call;
  const Ask& ask;
  Draft* draft = nullptr;  // None while the script is being loaded.
  bool is_environment_changed = false;
  Words notes;
  std::size_t note_bytes = 0;
};

// Pushes the prelude's `host`. Its functions work on whichever session `*current` is when they are called.
void push_host(lua_State* lua, Session** current);

void push_record(lua_State* lua, const Record& record);

}  // namespace allot::filter
