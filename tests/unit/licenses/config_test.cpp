#include <gmock/gmock.h>

#include "config/load.h"

namespace allot::config {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

Result<Loaded> with_allot_conf(std::string_view text, const std::string& more = {}) {
  return load_text(more + "\nNodeName=n1\nPartitionName=main Nodes=n1 Default=YES\n", {}, {},
                   {.allot_conf = text});
}

TEST(LicenseKeys, NameACommandForEachServer) {
  const auto loaded = with_allot_conf(
      "LicenseServer=Flex Command=\"/opt/lmutil lmstat -a -c '/etc/my licences'\"\r\n"
      "licenseserver = 5053@rlm command=/opt/ask interval=10 TIMEOUT=5\n");
  ASSERT_TRUE(loaded) << loaded.error().message;
  EXPECT_THAT(
      loaded->config.settings.license_policy.feeds,
      ElementsAre(model::LicenseFeed{"flex", {"/opt/lmutil", "lmstat", "-a", "-c", "/etc/my licences"}},
                  model::LicenseFeed{"5053@rlm", {"/opt/ask"}, 10s, 5s}));
}

TEST(LicenseKeys, RefuseWhatCannotRun) {
  const std::pair<std::string_view, std::string> mistakes[] = {
      {"LicenseServer=a", "needs a Command"},
      {"LicenseServer=a Command=lmstat", "absolute path"},
      {"LicenseServer=a Command=\"/x -a | grep b\"", "no shell runs it"},
      {"LicenseServer=a Command=\"/x 'b\"", "quote is not closed"},
      {"LicenseServer=a Command=/x Interval=0", "Interval=0"},
      {"LicenseServer=a Command=/x\nLicenseServer=A Command=/y", "declared twice"},
      {"LicenseServer=a Command=/x\nInterval=5", "starts with LicenseServer"},
  };
  for (const auto& [text, words] : mistakes) {
    const auto loaded = with_allot_conf(text);
    ASSERT_FALSE(loaded) << text;
    EXPECT_THAT(loaded.error().message, HasSubstr(words));
  }
}

TEST(LicenseKeys, LetAPoolThatIsYetToComeHaveAWeight) {
  const auto loaded =
      with_allot_conf("", "PriorityType=priority/multifactor\nPriorityWeightTRES=license/a@b=10");
  ASSERT_TRUE(loaded);
  EXPECT_THAT(loaded->warnings, testing::Not(testing::Contains(HasSubstr("license/a@b"))));
}

}  // namespace
}  // namespace allot::config
