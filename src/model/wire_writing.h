#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include <google/protobuf/wire_format_lite.h>

// Adding fields to a message that is already encoded.
namespace allot::model {
namespace wire {

using Format = google::protobuf::internal::WireFormatLite;

inline void append_head(std::string& message, int number, Format::WireType type, std::uint32_t value) {
  std::array<std::uint8_t, 10> bytes{};
  std::uint8_t* const end =
      Format::WriteUInt32NoTagToArray(value, Format::WriteTagToArray(number, type, bytes.data()));
  message.append(reinterpret_cast<const char*>(bytes.data()), static_cast<std::size_t>(end - bytes.data()));
}

}  // namespace wire

// A string, or an encoded message.
inline void append_field(std::string& message, int number, std::string_view bytes) {
  wire::append_head(message, number, wire::Format::WIRETYPE_LENGTH_DELIMITED,
                    static_cast<std::uint32_t>(bytes.size()));
  message += bytes;
}

inline void append_flag(std::string& message, int number) {
  wire::append_head(message, number, wire::Format::WIRETYPE_VARINT, 1);
}

}  // namespace allot::model
