#include "core/variables.h"

#include <google/protobuf/wire_format_lite.h>

#include "agent.pb.h"

namespace allot::core {
namespace {

constexpr std::size_t kUsualLaunchBytes = 1750;
constexpr std::size_t kMostFramingBytes = 8;

}  // namespace

Variables::Variables() : room_(kUsualLaunchBytes, '\0') {}

void Variables::set(std::string_view name, std::string_view value) {
  using Wire = google::protobuf::internal::WireFormatLite;
  const std::size_t size = name.size() + 1 + value.size();
  make_room(kMostFramingBytes + size);
  auto* const start = reinterpret_cast<std::uint8_t*>(room_.data());
  std::uint8_t* next = Wire::WriteTagToArray(pb::Launch::kVariablesFieldNumber,
                                             Wire::WIRETYPE_LENGTH_DELIMITED, start + used_);
  next = Wire::WriteUInt32NoTagToArray(static_cast<std::uint32_t>(size), next);
  char* text = room_.data() + (next - start);
  text = std::ranges::copy(name, text).out;
  *text++ = '=';
  used_ = std::ranges::copy(value, text).out - room_.data();
}

void Variables::set(std::string_view name, std::uint64_t value) {
  const fmt::format_int digits(value);
  set(name, std::string_view(digits.data(), digits.size()));
}

void Variables::add(const Variables& others) {
  make_room(others.used_);
  used_ += others.room_.copy(room_.data() + used_, others.used_);
}

std::vector<std::string> Variables::entries() const {
  pb::Launch launch;
  const bool is_decoded = launch.ParseFromArray(room_.data(), static_cast<int>(used_));
  ALLOT_ASSERT(is_decoded);
  auto& all = *launch.mutable_variables();
  return {std::move_iterator(all.begin()), std::move_iterator(all.end())};
}

std::string Variables::as_launch() && {
  room_.resize(used_);
  return std::move(room_);
}

}  // namespace allot::core
