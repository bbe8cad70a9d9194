#pragma once

#include <chrono>
#include <forward_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent.pb.h"
#include "base/result.h"

namespace allot::step {

// NAME=value entries, of which the last with each name counts. It points into the strings that it is given.
class Environment {
 public:
  // Holds a text for as long as the environment lasts.
  const std::string& keep(std::string text) { return kept_.emplace_front(std::move(text)); }

  void add(const std::string& entry);
  void add(std::string&&) = delete;

  // Adds an entry with an empty value. Returns the room in which to write another, which find() will not see.
  std::span<char> add_blank(std::string_view name, std::size_t room);

  // Entries that are each ended by a NUL.
  void add_block(const std::string& block);
  void add_block(std::string&&) = delete;

  void remove(std::string_view name);

  std::optional<std::string_view> find(std::string_view name) const;

  // Valid, and free to ask for again, until the next change.
  const std::vector<char*>& for_exec() const;

 private:
  std::vector<std::string_view> entries_;
  std::forward_list<std::string> kept_;
  mutable std::vector<char*> for_exec_;  // Empty if it is out of date.
};

// Runs the user's login shell and returns the block of entries that it exports. The caller must already be
// that user. `mark` is one more entry to start the shell with.
Result<std::string> login_environment(const pb::User& user, const std::string& mark,
                                      std::chrono::milliseconds patience);

}  // namespace allot::step
