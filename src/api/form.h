#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/schema.h"
#include "base/result.h"

// A form is a table with a row for each field of a request. It reads JSON and describes it for OpenAPI.
namespace allot::api {

inline constexpr std::size_t kJsonDepth = 32;
inline constexpr std::size_t kJsonValues = 250'000;

// A value in a request. It takes each spelling that Slurm's clients use: a number may be plain, in quotes, or
// within {"set", "infinite", "number"}.
class In {
 public:
  // The document that this returns keeps all of its values alive.
  static Result<In> parse(std::string_view text);

  bool is_unset() const;  // null, or a limit that is neither set nor infinite.
  bool is_blank() const;  // Unset, false, 0, or empty.
  bool is_infinite() const;
  bool is_list() const;
  bool is_object() const;

  Result<std::string> text() const;  // A number's digits, UNLIMITED, or a list's items between commas.
  Result<std::int64_t> integer() const;
  Result<bool> boolean() const;
  Result<std::vector<std::string>> texts() const;         // A list's items, or else the one value.
  Result<std::uint64_t> bits(const Schema& flags) const;  // As Out::bits() writes them.

  std::vector<In> items() const;  // Of a list; anything else is one item.
  std::vector<std::pair<std::string_view, In>> members() const;

 private:
  explicit In(std::shared_ptr<const nlohmann::json> value) : value_(std::move(value)) {}
  In within(const nlohmann::json& part) const { return In({value_, &part}); }

  std::shared_ptr<const nlohmann::json> value_;
};

template <typename Target>
struct Entry : Property {
  using Read = Result<> (*)(Target&, const In&);

  constexpr Entry(std::string_view field_path, const Schema& schema, std::string_view words, Read reader)
      : Property{field_path, &schema, words}, read(reader) {}

  // A field of Slurm's that is refused by name, unless it is blank.
  constexpr Entry(std::string_view field_path) : Property{field_path} {}

  Read read = nullptr;
};

template <typename Target>
using Form = Table<Entry<Target>>;

// The fields that `object` sets, as places in the schema and in its order. Fails if one is unknown or
// refused.
Result<std::vector<std::pair<std::size_t, In>>> match_fields(const Schema& form, const In& object);

// The same fault, with the field's name in its message.
Failed in_field(std::string_view path, const Error& error);

template <typename Target>
Result<> read_form(const Form<Target>& form, const In& object, std::type_identity_t<Target>& target) {
  ALLOT_ASSIGN(const auto fields, match_fields(form, object));
  for (const auto& [index, value] : fields) {
    const Entry<Target>& entry = form.rows[index];
    if (const Result<> read = entry.read(target, value); !read) return in_field(entry.path, read.error());
  }
  return {};
}

}  // namespace allot::api
