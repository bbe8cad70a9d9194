#include <filesystem>
#include <fstream>

#include <gmock/gmock.h>

#include "step/gauges/integral.h"

namespace allot::step {
namespace {

using namespace std::chrono_literals;

constexpr Instant kStart = Instant{} + 1h;

// A made-up /sys.
class Instruments : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(root_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(root_); }

  void write(const std::string& path, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path(root_ + path).parent_path());
    std::ofstream(root_ + path) << text << '\n';
  }

  void zone(const std::string& number, const std::string& name, std::uint64_t joules) const {
    const std::string folder = "/sys/class/powercap/intel-rapl:" + number;
    write(folder + "/name", name);
    write(folder + "/energy_uj", std::to_string(joules * 1'000'000));
    write(folder + "/max_energy_range_uj", "1000000000");
  }

  std::string root_ = "/tmp/allot-gauges.XXXXXX";
};

TEST_F(Instruments, FindAnNvidiaGpuByItsFile) {
  const Reading reading = gpu_instrument({"/dev/nvidia1"}, STAND_IN_NVML, root_)(kStart).value();
  EXPECT_EQ(reading.rate, 0.35);
  EXPECT_EQ(reading.memory_kib, 1 << 20);
  EXPECT_FALSE(gpu_instrument({"/dev/nvidia7"}, STAND_IN_NVML, root_));
  EXPECT_FALSE(gpu_instrument({"/dev/nvidia1"}, "/no/such/library.so", root_));
  EXPECT_FALSE(gpu_instrument({"/dev/nvidia2", "/dev/nvidia-caps/nvidia-cap66"}, STAND_IN_NVML, root_));
  EXPECT_FALSE(gpu_instrument({"/dev/davinci1"}, STAND_IN_NVML, root_));
}

TEST_F(Instruments, ReadAnAmdGpuForAsLongAsItAnswers) {
  const std::string device = "/sys/class/drm/renderD129/device";
  EXPECT_FALSE(gpu_instrument({"/dev/dri/renderD129"}, "", root_));
  write(device + "/gpu_busy_percent", "80");
  const Instrument gpu = gpu_instrument({"/dev/dri/renderD129"}, "", root_);
  EXPECT_EQ(gpu(kStart).value().rate, 0.8);
  EXPECT_EQ(gpu(kStart).value().memory_kib, std::nullopt);
  write(device + "/mem_info_vram_used", "4096");
  EXPECT_EQ(gpu(kStart).value().memory_kib, 4);
  write(device + "/gpu_busy_percent", "");
  EXPECT_FALSE(gpu(kStart));
}

TEST_F(Instruments, AddPackagesAndMemoryOnceAndAcrossAWrap) {
  EXPECT_FALSE(energy_instrument(pb::NodePolicy::RAPL, root_));
  const auto count = [&](std::uint64_t package, std::uint64_t others) {
    zone("0", "package-0", package);
    zone("0:0", "core", others);
    zone("0:1", "dram", others);
    zone("1", "psys", others);
  };
  count(900, 10);
  const Instrument rapl = energy_instrument(pb::NodePolicy::RAPL, root_);
  EXPECT_FALSE(rapl(kStart));
  count(980, 30);
  EXPECT_DOUBLE_EQ(rapl(kStart + 2s).value().rate, 50);
  count(70, 40);
  EXPECT_DOUBLE_EQ(rapl(kStart + 3s).value().rate, 100);
  write("/sys/class/powercap/intel-rapl:0:1/energy_uj", "");
  EXPECT_FALSE(rapl(kStart + 4s));
}

TEST_F(Instruments, TakeAResetOfCraysCounterForUnknown) {
  const Instrument cray = energy_instrument(pb::NodePolicy::PM_COUNTERS, root_);
  const auto read_at = [&](Instant now, const std::string& line) {
    write("/sys/cray/pm_counters/energy", line);
    return cray(now).value_or(Reading{-1}).rate;
  };
  EXPECT_EQ(read_at(kStart, "5000 J 1600000000000000 us"), -1);
  EXPECT_EQ(read_at(kStart + 2s, "5600 J 1600000002000000 us"), 300);
  EXPECT_EQ(read_at(kStart + 3s, "10 J"), -1);
  EXPECT_EQ(read_at(kStart + 4s, "410 J"), 400);
}

TEST_F(Instruments, FindThePowerMeterAmongOtherSensors) {
  write("/sys/class/hwmon/hwmon0/name", "amdgpu");
  write("/sys/class/hwmon/hwmon0/power1_average", "90000000");
  EXPECT_FALSE(energy_instrument(pb::NodePolicy::POWER_METER, root_));
  write("/sys/class/hwmon/hwmon1/device/name", "power_meter");
  write("/sys/class/hwmon/hwmon1/device/power1_average", "250000000");
  EXPECT_DOUBLE_EQ(energy_instrument(pb::NodePolicy::POWER_METER, root_)(kStart).value().rate, 250);
}

TEST(Integral, CoversOnlyTheTimeThatItsReadingsReach) {
  Integral integral(kStart);
  EXPECT_EQ(integral.sum_at(kStart + 1s).watched_ms, 0);
  integral.add(kStart + 1s, 0.5, 5s);
  integral.add(kStart + 3s, 1, 5s);
  EXPECT_THAT(integral.sum_at(kStart + 4s), testing::FieldsAre(3500, 4000));
  EXPECT_THAT(integral.sum_at(kStart + 60s), testing::FieldsAre(7500, 8000));
  integral.add(kStart + 60s, 0, 5s);
  EXPECT_THAT(integral.sum_at(kStart + 60s), testing::FieldsAre(2500, 8000));
}

}  // namespace
}  // namespace allot::step
