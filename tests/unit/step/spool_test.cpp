// What is planted in a spool is never followed, nor written through.

#include "step/spool.h"

#include <gmock/gmock.h>

#include "agent/open_folder.h"
#include "unit/step/scratch.h"

namespace allot::step {
namespace {

class PlantedLink : public testing::Test {
 protected:
  PlantedLink() {
    std::filesystem::create_directory(scratch.path("spool"));
    std::filesystem::create_directory(scratch.path("bait"));
  }
  ~PlantedLink() override { EXPECT_TRUE(std::filesystem::is_empty(scratch.path("bait"))); }

  void plant(const std::string& entry, const std::string& target) const {
    std::filesystem::create_symlink(scratch.path(target), scratch.path("spool/" + entry));
  }
  Result<Spool> open() const { return Spool::open(scratch.path("spool")); }

  Scratch scratch;
};

TEST_F(PlantedLink, IsNoFolderOrFileOfTheSpool) {
  for (const auto& [entry, target] :
       {std::pair{"claims", "bait"}, {"steps", "bait"}, {"fence", "bait/file"}}) {
    plant(entry, target);
    EXPECT_FALSE(open()) << entry;
    std::filesystem::remove(scratch.path("spool/") + entry);
  }
  plant("logins", "bait");
  plant("lock", "bait/file");
  Spool spool = open().value();
  EXPECT_FALSE(spool.open_doors_folder());
  EXPECT_FALSE(spool.take_over());
}

TEST_F(PlantedLink, IsNoClaimAndNoScript) {
  Spool spool = open().value();
  const Generation generation = spool.take_over().value();
  const pb::Launch launch = scratch.launch(1, "");
  plant("claims/" + claim_name(launch.ref()), "bait/file");
  EXPECT_FALSE(spool.claim(launch.ref(), {}, generation));

  ASSERT_TRUE(spool.add_step("s"));
  plant("steps/s/slurm_script", "bait/file");
  EXPECT_FALSE(std::filesystem::is_symlink(spool.write_script("s", "text", launch.user()).value()));
}

TEST(Spool, ThatOthersCouldWriteOrMoveIsNoticed) {
  const Scratch scratch;
  EXPECT_THAT(Spool::open(scratch.path("")).error().message, testing::HasSubstr("by every user"));
  EXPECT_EQ(agent::open_folder_above(scratch.path("not/yet/spool")).value_or("") + "/", scratch.path(""));
  ASSERT_EQ(chmod(scratch.path("").c_str(), 01777), 0);
  EXPECT_EQ(agent::open_folder_above(scratch.path("spool")), std::nullopt);
}

}  // namespace
}  // namespace allot::step
