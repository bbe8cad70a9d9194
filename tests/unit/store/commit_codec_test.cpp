#include "store/commit_codec.h"

#include <random>

#include <absl/strings/escaping.h>

#include "unit/store/store_fixture.h"

namespace allot::store {
namespace {

pb::Commit commit_holding(const std::string& value) {
  pb::Commit commit;
  commit.set_number(7);
  *commit.add_changes() = change_of(pb::Change::CONTENT, 3, value);
  return commit;
}

// Checks that it comes back whole.
std::size_t stored_size(const pb::Commit& commit) {
  const EncodedCommit encoded = encode_commit(commit);
  pb::Commit decoded;
  EXPECT_EQ(must(decode_commit(encoded.body, decoded)), commit.ByteSizeLong());
  EXPECT_EQ(encoded.plain_bytes, commit.ByteSizeLong());
  EXPECT_TRUE(decoded.SerializeAsString() == commit.SerializeAsString());
  return encoded.body.size();
}

TEST(CommitCodec, CompressesOnlyALargeCommitThatGainsByIt) {
  EXPECT_LT(stored_size(commit_holding(std::string(300'000, 'a'))), 1000);

  std::mt19937 random(1);
  std::string noise(300'000, '\0');
  std::ranges::generate(noise, [&] { return static_cast<char>(random()); });
  pb::Commit trial;
  trial.mutable_padding()->resize(300'000);
  for (const pb::Commit& plain : {commit_holding(std::string(1000, 'a')), commit_holding(noise), trial})
    EXPECT_EQ(stored_size(plain), plain.ByteSizeLong());
}

TEST(CommitCodec, ReadsAPackedCommitOfSchemaOne) {
  const std::string body =
      absl::HexStringToBytes("422128b52ffd604e9bbd000078080732c8b802080110031ac0b8026101003c1c1dd401");
  pb::Commit decoded;
  must(decode_commit(body, decoded));
  EXPECT_TRUE(decoded.SerializeAsString() == commit_holding(std::string(40'000, 'a')).SerializeAsString());
}

TEST(CommitCodec, ReportsAFrameThatIsCutShort) {
  pb::Commit wrapper;
  ASSERT_TRUE(wrapper.ParseFromString(encode_commit(commit_holding(std::string(300'000, 'a'))).body));
  while (!wrapper.packed().empty()) {
    wrapper.mutable_packed()->pop_back();
    pb::Commit decoded;
    EXPECT_THAT(error_of(decode_commit(wrapper.SerializeAsString(), decoded)), testing::HasSubstr("damaged"));
  }
}

}  // namespace
}  // namespace allot::store
