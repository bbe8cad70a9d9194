#include "step/environment.h"

#include <algorithm>
#include <unordered_set>

#include "base/process.h"
#include "base/text.h"

namespace allot::step {
namespace {

std::string_view name_of(std::string_view entry) { return entry.substr(0, entry.find('=')); }

}  // namespace

void Environment::add(const std::string& entry) {
  for_exec_.clear();
  entries_.emplace_back(entry);
}

std::span<char> Environment::add_blank(std::string_view name, std::size_t room) {
  for_exec_.clear();
  std::string& entry = kept_.emplace_front(name).append(1, '=').append(room, '\0');
  entries_.emplace_back(entry.data(), entry.size() - room);
  return std::span(entry).last(room);
}

void Environment::add_block(const std::string& block) {
  for_exec_.clear();
  for (const std::string_view entry : split(block, '\0')) {
    if (entry.find('=') != std::string_view::npos) entries_.push_back(entry);
  }
}

void Environment::remove(std::string_view name) {
  for_exec_.clear();
  std::erase_if(entries_, [&](std::string_view entry) { return name_of(entry) == name; });
}

std::optional<std::string_view> Environment::find(std::string_view name) const {
  const auto found = std::ranges::find(entries_.rbegin(), entries_.rend(), name, name_of);
  if (found == entries_.rend() || found->size() == name.size()) return std::nullopt;
  return found->substr(name.size() + 1);
}

const std::vector<char*>& Environment::for_exec() const {
  if (!for_exec_.empty()) return for_exec_;
  std::unordered_set<std::string_view> names(entries_.size());
  std::vector<std::string_view> kept;
  std::copy_if(entries_.rbegin(), entries_.rend(), std::back_inserter(kept),
               [&](std::string_view entry) { return names.insert(name_of(entry)).second; });
  std::ranges::reverse(kept);
  for_exec_ = exec_array(kept);
  return for_exec_;
}

}  // namespace allot::step
