#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "api/form.h"
#include "api/reply.h"

namespace allot::api {
namespace {

using testing::HasSubstr;

struct Pet {
  std::string name;
  std::optional<int> years;
  std::uint32_t nap = 0;
};

constexpr Field<Pet> kPetFields[] = {
    {"name", kText, "", [](const Pet& pet, Out out) { out(pet.name); }},
    {"time/age/plain", kInteger, "", [](const Pet& pet, Out out) { out(pet.years); }},
    {"time/age/limit", kLimit, "", [](const Pet& pet, Out out) { out(pet.years); }},
    {"time/agenda/nap", kLimit, "", [](const Pet& pet, Out out) { out.minutes(pet.nap); }},
    {"words", kTexts, "", [](const Pet&, Out out) { out("a,b"); }},
};
constexpr Shape<Pet> kPet{"pet", kPetFields};
constexpr Schema kPets = list_of(kPet);

struct Litter {
  int size = 0;
  Result<> outcome;
};

constexpr Field<Litter> kLitterFields[] = {
    {"pets", kPets, "",
     [](const Litter& litter, Out out) {
       out.each(kPet, std::vector<Pet>(litter.size));
       out.check(litter.outcome);
     }},
};
constexpr Shape<Litter> kLitter = reply("litter", kLitterFields);

Sink into(std::vector<std::string>& pieces) {
  return [&pieces](std::string_view piece) -> Result<> {
    pieces.emplace_back(piece);
    return {};
  };
}

std::string json_of(const Pet& pet) {
  std::vector<std::string> pieces;
  Writer writer(into(pieces));
  Out(writer, kPet)(kPet, pet);
  EXPECT_TRUE(writer.finish());
  return pieces.at(0);
}

TEST(Shape, NestsPathsAndSpellsLimits) {
  EXPECT_EQ(json_of({"Rex", 3, kUnlimited}),
            R"({"name":"Rex","time":{"age":{"plain":3,"limit":{"set":true,"infinite":false,"number":3}},)"
            R"("agenda":{"nap":{"set":false,"infinite":true,"number":0}}},"words":["a","b"]})"
            "\n");
}

TEST(Shape, NeverShowsTheUnknownAsAPlainZero) {
  EXPECT_THAT(json_of({}), HasSubstr(R"("age":{"limit":{"set":false,"infinite":false,"number":0}})"));
}

TEST(Shape, EscapesTextAndReplacesWhatIsNotUtf8) {
  EXPECT_THAT(json_of({"\"\x1b\xff\xc3\xa9"}), HasSubstr(R"("name":"\"\u001b\ufffd\u00e9")"));
}

TEST(Reply, StreamsALongListInBoundedPieces) {
  std::vector<std::string> pieces;
  Writer writer(into(pieces), Writer::Layout::indented);
  ASSERT_TRUE(write_reply(writer, kLitter, {.size = 1000}, {.cluster = "zoo"}));
  EXPECT_GT(pieces.size(), 3);
  std::string whole;
  for (const std::string& piece : pieces) {
    EXPECT_LT(piece.size(), 70'000);
    whole += piece;
  }
  EXPECT_TRUE(In::parse(whole));
  EXPECT_THAT(whole, HasSubstr(R"("cluster": "zoo")"));
}

TEST(Reply, SendsNothingOfAShortAnswerThatFails) {
  std::vector<std::string> pieces;
  Writer writer(into(pieces));
  EXPECT_EQ(write_reply(writer, kLitter, {2, fail(Fault::busy)}, {}).error().fault, Fault::busy);
  EXPECT_TRUE(pieces.empty());
}

constexpr Entry<Pet> kPetEntries[] = {
    {"name", kText, "",
     [](Pet& pet, const In& in) -> Result<> {
       ALLOT_ASSIGN(pet.name, in.text());
       return {};
     }},
    {"age/years", kLimit, "",
     [](Pet& pet, const In& in) -> Result<> {
       ALLOT_ASSIGN(pet.years, in.integer());
       return {};
     }},
    {"wings"},
};
constexpr Form<Pet> kPetForm{"pet", kPetEntries};

std::string read_pet(std::string_view text) {
  Pet pet;
  const Result<> read = In::parse(text).and_then([&](const In& in) { return read_form(kPetForm, in, pet); });
  return read ? fmt::format("{} {}", pet.name, pet.years.value_or(-1)) : read.error().message;
}

TEST(Form, TakesEverySpellingOfANumber) {
  for (const char* number : {"7", "7.0", R"("7")", R"({"set":true,"number":7})", R"({"number":7})"})
    EXPECT_EQ(read_pet(fmt::format(R"({{"name":{0},"age":{{"years":{0}}}}})", number)), "7 7");
  EXPECT_EQ(read_pet(R"({"name":{"infinite":true},"age":{"years":{"set":false,"number":7}}})"),
            "UNLIMITED -1");
  EXPECT_EQ(read_pet(R"({"name":["a",2],"age":null})"), "a,2 -1");
}

TEST(Form, RefusesByName) {
  EXPECT_THAT(read_pet(R"({"wings":2})"), HasSubstr(R"(not supported on this system: the field "wings")"));
  EXPECT_EQ(read_pet(R"({"wings":false})"), " -1");
  EXPECT_EQ(read_pet(R"({"age":{"days":1}})"), R"(pet has no field "age/days")");
  EXPECT_EQ(read_pet(R"({"age":{"years":1.5}})"), "age/years: expected a whole number");
  EXPECT_EQ(read_pet(R"({"name":"a\u0000b"})"), "name: a string may not hold a NUL");
  EXPECT_EQ(read_pet("[]"), "expected a pet, which is an object");
}

TEST(Form, BoundsWhatItParses) {
  EXPECT_THAT(read_pet(R"({"name":)"), HasSubstr("not JSON"));
  EXPECT_THAT(read_pet(std::string(100'000, '[')), HasSubstr("nested more than 32 deep"));
  std::string many = "[";
  for (std::size_t i = 0; i < kJsonValues; ++i) many += "0,";
  EXPECT_THAT(read_pet(many + "0]"), HasSubstr("more than 250000 values"));
}

}  // namespace
}  // namespace allot::api
