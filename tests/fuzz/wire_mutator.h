#pragma once

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include <google/protobuf/io/coded_stream.h>

#include "fuzz.h"
#include "model/wire_fields.h"
#include "model/wire_writing.h"

extern "C" [[gnu::weak]] std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

// An entry whose input is a message includes this. Changing bytes at random nearly always breaks a length, so
// libFuzzer is given a way to change one field, at any depth, and keep the rest sound.
namespace allot::fuzz {

class WireMutator {
 public:
  explicit WireMutator(unsigned seed) : random_(seed) {}

  std::string mutate(std::string_view message) {
    std::vector<model::WireField> fields;
    const bool is_message = model::visit_fields(message, [&](const model::WireField& field) {
      fields.push_back(field);
      return true;
    });
    if (!is_message || below(kOddsOfBlindChange) == 0) return mutate_bytes(message);
    std::string changed;
    const std::size_t chosen = below(fields.size() * 3 + 1) / 3;  // At times one past the last.
    for (std::size_t index = 0; index < fields.size(); ++index)
      index == chosen ? append_changed(changed, fields[index]) : append(changed, fields[index]);
    if (chosen == fields.size()) {
      const auto number = static_cast<std::uint32_t>(1 + below(below(2) == 0 ? 8 : kHighestNumber));
      append(changed, {number, extreme(), below(3) == 0 ? std::string_view("") : std::string_view()});
    }
    return changed;
  }

 private:
  static constexpr std::size_t kOddsOfBlindChange = 40;
  static constexpr std::size_t kHighestNumber = 48;
  static constexpr std::size_t kRoomToGrow = 16;

  std::size_t below(std::size_t bound) { return random_() % bound; }

  // Small, or next to where a type of some width ends.
  std::uint64_t extreme() {
    constexpr int kWidths[] = {1, 2, 3, 16, 31, 32, 53, 62, 63};
    if (below(8) == 0) return UINT64_MAX;
    return (std::uint64_t{1} << kWidths[below(std::size(kWidths))]) - below(3);
  }

  static std::string mutate_bytes(std::string_view bytes) {
    std::string changed(bytes);
    changed.resize(bytes.size() + kRoomToGrow);
    changed.resize(
        LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(changed.data()), bytes.size(), changed.size()));
    return changed;
  }

  // A field of fixed width becomes a 0.
  static void append(std::string& message, const model::WireField& field) {
    using Output = google::protobuf::io::CodedOutputStream;
    if (field.bytes.data() != nullptr)
      return model::append_field(message, static_cast<int>(field.number), field.bytes);
    std::array<std::uint8_t, 16> bytes{};
    auto* const end = Output::WriteVarint64ToArray(
        field.value, Output::WriteVarint32ToArray(field.number << 3, bytes.data()));
    message.append(bytes.data(), end);
  }

  void append_changed(std::string& message, model::WireField field) {
    const std::size_t way = below(kOddsOfBlindChange);
    if (way == 0) return;
    if (way == 1) append(message, field);
    const std::string inside = field.bytes.data() != nullptr ? mutate(field.bytes) : "";
    if (field.bytes.data() != nullptr) field.bytes = inside;
    field.value = extreme();
    append(message, field);
  }

  std::minstd_rand random_;
};

}  // namespace allot::fuzz

extern "C" [[gnu::used]] inline std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                                                    std::size_t room, unsigned seed) {
  const std::string changed = allot::fuzz::WireMutator(seed).mutate(allot::fuzz::as_text(data, size));
  if (changed.size() > room) return LLVMFuzzerMutate(data, size, room);
  std::ranges::copy(changed, data);
  return changed.size();
}
