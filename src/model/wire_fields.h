#pragma once

#include <cstdint>
#include <string_view>

#include <google/protobuf/io/coded_stream.h>

// Reading an encoded message's fields without parsing it, which allocates nothing.
namespace allot::model {

struct WireField {
  std::uint32_t number = 0;
  std::uint64_t value = 0;
  std::string_view bytes;  // Of a string or a message.
};

// False if the message is malformed or `visit` says so. None of ours has groups.
template <typename Visit>
bool visit_fields(std::string_view message, Visit visit) {
  enum WireType : std::uint8_t { varint = 0, fixed64 = 1, length_delimited = 2, fixed32 = 5 };
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const std::uint8_t*>(message.data()),
                                               static_cast<int>(message.size()));
  const auto position = [&] { return static_cast<std::size_t>(input.CurrentPosition()); };
  while (position() < message.size()) {
    const std::uint32_t tag = input.ReadTag();
    const std::uint32_t type = tag & 7;
    WireField field{tag >> 3};
    std::uint64_t length = type == fixed64 ? 8 : type == fixed32 ? 4 : 0;
    if (type == varint || type == length_delimited) {
      if (!input.ReadVarint64(type == varint ? &field.value : &length)) return false;
    } else if (length == 0) {
      return false;
    }
    if (field.number == 0 || length > message.size() - position()) return false;
    if (type == length_delimited) field.bytes = message.substr(position(), length);
    if (!input.Skip(static_cast<int>(length)) || !visit(field)) return false;
  }
  return true;
}

}  // namespace allot::model
