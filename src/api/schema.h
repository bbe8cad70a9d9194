#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

// The types of JSON that we write and read. All are constants, so that they cost a command's start nothing.
namespace allot::api {

inline constexpr std::string_view kApiVersion = "v0.0.44";

struct Property;

struct Schema {
  enum class Kind : std::uint8_t {
    text,
    integer,
    real,
    boolean,
    limit,       // Slurm's {"set", "infinite", "number"} around an integer...
    real_limit,  // ...or a real.
    list,
    object
  };

  Kind kind = Kind::object;
  std::string_view name;     // Under which OpenAPI lists it. Without one it is spelled out where it is used.
  std::string_view choices;  // Of a list of texts: "UP|DOWN". Empty: any.
  const Schema* item = nullptr;  // Of a list.
  bool is_reply = false;         // Of an object: `meta`, `errors` and `warnings` follow its properties.
  std::size_t size = 0;          // Of an object, whose properties `at` gives.
  const Property& (*at)(const Schema&, std::size_t) = nullptr;
};

struct Property {
  // `time/limit` is `limit` within the object `time`. The properties of such an object must be adjacent.
  std::string_view path;
  const Schema* type = nullptr;  // None for a request's field that is refused.
  std::string_view help;
};

constexpr Schema list_of(const Schema& item) { return {.kind = Schema::Kind::list, .item = &item}; }

inline constexpr Schema kText{.kind = Schema::Kind::text};
inline constexpr Schema kInteger{.kind = Schema::Kind::integer};
inline constexpr Schema kReal{.kind = Schema::Kind::real};
inline constexpr Schema kBoolean{.kind = Schema::Kind::boolean};
inline constexpr Schema kLimit{.kind = Schema::Kind::limit, .name = "uint64_no_val_struct"};
inline constexpr Schema kRealLimit{.kind = Schema::Kind::real_limit, .name = "float64_no_val_struct"};
inline constexpr Schema kTexts = list_of(kText);

// A list of words: `constexpr Schema kStates = flags("UP|DOWN")`.
constexpr Schema flags(std::string_view choices) {
  return {.kind = Schema::Kind::list, .choices = choices, .item = &kText};
}

// An object whose properties are the rows of a table. `Row` derives from Property.
template <typename Row>
struct Table : Schema {
  constexpr Table(std::string_view title, std::span<const Row> table, bool has_envelope = false)
      : Schema{.name = title, .is_reply = has_envelope, .size = table.size(), .at = row_at}, rows(table) {}

  std::span<const Row> rows;

 private:
  static const Property& row_at(const Schema& self, std::size_t index) {
    return static_cast<const Table&>(self).rows[index];
  }
};

}  // namespace allot::api
