#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

// The two wire formats. PMI-1 is a line, `cmd=put key=a value=b`. PMI-2 is a length in six characters, then
// `cmd=kvs-put;key=a;value=b;`, with any semicolon in a value doubled.
namespace allot::mpi {

inline constexpr std::size_t kPmiRequestBytes = 65'536;

enum class PmiVersion { one, two };

struct PmiCommand {
  std::string name;
  std::vector<std::pair<std::string, std::string>> fields;

  // Empty if there is no such field.
  std::string_view operator[](std::string_view key) const;
  PmiCommand& add(std::string_view key, std::string_view value);
  PmiCommand& add(std::string_view key, std::size_t value) { return add(key, std::to_string(value)); }

  bool operator==(const PmiCommand&) const = default;
};

// Takes one command from the front of `input`; nothing if more bytes are needed.
//
// The PMI-2 client of MPICH 4.0 counts a length's own six characters in it, and so ends each command with six
// stray bytes. `is_padded` remembers that of a client, since later strays may look like part of a command.
Result<std::optional<PmiCommand>> decode_pmi(PmiVersion version, std::string_view& input, bool& is_padded);

std::string encode_pmi(PmiVersion version, const PmiCommand& command);

}  // namespace allot::mpi
