#pragma once

#include <concepts>
#include <optional>

#include "api/schema.h"
#include "api/writer.h"
#include "base/time.h"

// A shape is a table with a row for each field. The one table writes JSON and describes it for OpenAPI:
//
//   constexpr Field<Pet> kPetFields[] = {
//       {"name", kText, "What it answers to", [](const Pet& pet, Out out) { out(pet.name); }},
//       {"age/years", kLimit, "Unset if unknown", [](const Pet& pet, Out out) { out(pet.years); }},
//       {"toys", kToys, "What it plays with", [](const Pet& pet, Out out) { out.each(kToy, pet.toys); }},
//   };
//   constexpr Shape<Pet> kPet{"pet", kPetFields};
//
// A shape that other files use is `extern const` in a header, and defined `constinit const`.
namespace allot::api {

class Out;

template <typename Subject>
struct Field : Property {
  using Write = void (*)(const Subject&, Out);

  constexpr Field(std::string_view field_path, const Schema& schema, std::string_view words, Write writer)
      : Property{field_path, &schema, words}, write(writer) {}

  Write write;
};

template <typename Subject>
using Shape = Table<Field<Subject>>;

// The items of a list that is being written. It ends with this object.
class Items {
 public:
  Items(Writer& writer, const Schema& item) : writer_(writer), item_(item) { writer_.open('['); }
  Items(const Items&) = delete;
  Items& operator=(const Items&) = delete;
  ~Items() { writer_.close(']'); }

  Out next();

 private:
  Writer& writer_;
  const Schema& item_;
};

// The place of one value, which must suit its type. A field that writes none is left out.
class Out {
 public:
  Out(Writer& writer, const Schema& type, std::string_view key = {})
      : writer_(writer), type_(type), key_(key) {}

  void operator()(std::string_view text) const;  // For a list of texts: its items, between commas.
  void operator()(const char* text) const { (*this)(std::string_view(text)); }
  void operator()(bool value) const;
  void operator()(double number) const;               // Infinity is kept by a limit, and NaN unsets one.
  void operator()(Time time) const;                   // In seconds since 1970.
  void operator()(std::nullopt_t /*unknown*/) const;  // Unsets a limit, and leaves out anything else.

  template <std::integral Number>
  void operator()(Number number) const {
    integer(static_cast<std::int64_t>(number));
  }

  template <typename Value>
  void operator()(const std::optional<Value>& value) const {
    value ? (*this)(*value) : (*this)(std::nullopt);
  }

  void infinite() const;
  void unless_zero(std::uint64_t number) const;  // Zero is unknown.
  void minutes(std::uint32_t limit) const;       // kUnlimited is infinite.
  void bits(std::uint64_t mask) const;           // Of flags, whose first choice is the lowest bit.

  template <typename Subject>
  void operator()(const Shape<Subject>& shape, const std::type_identity_t<Subject>& subject) const {
    begin_object(shape);
    fields(shape, subject);
    writer_.close('}');
  }

  Items list() const;

  template <typename Range>
  void each(const Range& values) const {
    Items items = list();
    for (const auto& value : values) items.next()(value);
  }

  template <typename Subject, typename Range>
  void each(const Shape<Subject>& shape, const Range& subjects) const {
    Items items = list();
    for (const auto& subject : subjects) items.next()(shape, subject);
  }

  // For a field that asks for its items while it writes them: gives up the whole document.
  void check(const Result<>& outcome) const;
  bool has_failed() const { return writer_.has_failed(); }
  const Schema& type() const { return type_; }

  // An object's fields, without its braces.
  template <typename Subject>
  void fields(const Shape<Subject>& shape, const Subject& subject) const {
    std::string_view group;
    for (const Field<Subject>& field : shape.rows)
      field.write(subject, Out(writer_, *field.type, enter(group, field.path)));
    enter(group, {});
  }

 private:
  void begin() const;
  void begin_object(const Schema& shape) const;
  void integer(std::int64_t number) const;
  void begin_limit(bool is_set, bool is_infinite) const;
  void limit_without_number(bool is_infinite) const;

  // Leaves the nested objects of `group` and enters those of `path`. Returns the last part of that.
  std::string_view enter(std::string_view& group, std::string_view path) const;

  Writer& writer_;
  const Schema& type_;
  std::string_view key_;
};

inline Out Items::next() { return {writer_, item_}; }

// For a field of Slurm's that stands for something that Allot lacks: "", [], false, 0 or unset.
void write_blank(Out out);

template <typename Subject>
void blank(const Subject& /*subject*/, Out out) {
  write_blank(out);
}

}  // namespace allot::api
