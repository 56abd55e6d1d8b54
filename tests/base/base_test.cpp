#include <fstream>
#include <random>

#include "base/limits.hpp"
#include "base/spiller.hpp"
#include "fanin/detail/base/compact_string.hpp"
#include "fanin/detail/codec/codec.hpp"
#include "fanin/exact_sum.hpp"
#include "support/support.hpp"

namespace fanin::detail {
namespace {

template <class... Numbers>
ExactSum sum_of(Numbers... numbers) {
  return (ExactSum() + ... + numbers);
}

TEST(ExactSum, RoundsOnceToNearestEven) {
  EXPECT_EQ(sum_of(1e100, 1.0, -1e100).value(), 1);
  EXPECT_EQ(sum_of(1e300, 1e150, 1.0, 1e-150, -1e300, -1e150, -1.0).value(), 1e-150);
  EXPECT_EQ(sum_of(1.0, 0x1p-53).value(), 1);
  EXPECT_EQ(sum_of(1.0, 0x1p-53, 0x1p-900).value(), 1 + 0x1p-52);
  EXPECT_EQ(sum_of(-1.0, -0x3p-53, 0x1p-900).value(), -1 - 0x1p-52);
  EXPECT_EQ(sum_of(1e300, 1.0, 5e-324, -1e300, -1.0, 5e-324).value(), 1e-323);
  EXPECT_EQ(sum_of((1LL << 53) + 1, 0.25).value(), 0x1p53 + 2);
}

TEST(ExactSum, SurvivesOverflowOnTheWay) {
  EXPECT_EQ(sum_of(1.5e308, 1.5e308, -1.5e308).value(), 1.5e308);
  EXPECT_EQ(sum_of(1.5e308, 1.5e308).value(), INFINITY);
  EXPECT_EQ(sum_of(1.5e308, 1.5e308).mean(2), 1.5e308);
  EXPECT_EQ(sum_of(-INFINITY, 1).value(), -INFINITY);
  EXPECT_TRUE(std::isnan(sum_of(-INFINITY, INFINITY).value()));
  EXPECT_TRUE(sum_of(INT64_MIN, INT64_MIN, -1).whole() == -(Int128{1} << 64) - 1);
  EXPECT_TRUE(sum_of(UINT64_MAX, UINT64_MAX).whole() == (Int128{1} << 65) - 2);
  EXPECT_FALSE(sum_of(1, 0.0).whole());
}

TEST(ExactSum, AgreesWithIntegerArithmeticInAnyOrderAndGrouping) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 200; ++round) {
    const int scale = static_cast<int>(random() % 1800) - 1000;
    Int128 exact = 0;
    std::array<ExactSum, 3> parts;
    for (int i = 0; i < 200; ++i) {
      const Int128 number =
          (static_cast<std::int64_t>(random()) >> (11 + random() % 50)) * (Int128{1} << random() % 64);
      exact += number;
      parts.at(random() % 3).add(std::ldexp(static_cast<double>(number), scale));
    }
    parts[1].merge(parts[2]);
    const ExactSum total = from_bytes<ExactSum>(to_bytes(parts[0]).view()) + parts[1];
    ASSERT_EQ(total.value(), std::ldexp(static_cast<double>(exact), scale));
  }
}

TEST(CompactString, KeepsTextOfEveryLength) {
  for (std::size_t size = 0; size < 40; ++size) {
    const std::string text = std::string(size / 2, '\xff') + std::string(size - size / 2, '\0');
    CompactString first = text;
    const CompactString copy = first;
    const CompactString moved = std::move(first);
    EXPECT_EQ(copy.view(), text);
    EXPECT_EQ(copy, moved);
    EXPECT_EQ(from_bytes<CompactString>(to_bytes(copy).view()), moved);
    EXPECT_LT(copy, CompactString(text + '\0'));
    EXPECT_NE(copy, CompactString(text + '\0'));
  }
}

TEST(Packer, FindsEveryDamagedByte) {
  for (const bool repetitive : {true, false}) {
    std::string block(2000, 'a');
    for (std::mt19937 random(1); char& byte : block) byte = repetitive ? byte : static_cast<char>(random());
    ByteBuffer packed;
    EXPECT_EQ(Packer().pack(block, packed), repetitive);
    std::string back(block.size(), 0);
    ASSERT_TRUE(Packer::unpack(packed.view(), back.data(), back.size()));
    EXPECT_EQ(back, block);
    for (char& byte : std::span(packed.data(), packed.size())) {
      byte ^= 4;
      ASSERT_FALSE(Packer::unpack(packed.view(), back.data(), back.size()));
      byte ^= 4;
    }
  }
}

TEST(Limits, SizesAreRead) {
  EXPECT_EQ(parse_size("256M", ""), 256U << 20);
  EXPECT_EQ(parse_size("1.5 GiB", ""), 3U << 29);
  EXPECT_EQ(parse_size("64kb", ""), 64U << 10);
  EXPECT_EQ(parse_size("1000", ""), 1000U);
  for (const char* wrong : {"", "M", "-1G", "12 apples", "nan"}) {
    EXPECT_THAT(testing::error_of([&] { parse_size(wrong, "--memory"); }), ::testing::HasSubstr("--memory"));
  }
}

TEST(Limits, TheLeastOfSlurmAndTheCgroupsCounts) {
  const auto root = testing::shared_folder();
  for (const char* folder : {"proc/self", "sys/fs/cgroup/job/step", "sys/fs/cgroup/memory/old"})
    std::filesystem::create_directories(root / folder);
  testing::write_file(root / "proc/self/cgroup", "0::/job/step\n");
  testing::write_file(root / "sys/fs/cgroup/job/step/memory.max", "max\n");
  testing::write_file(root / "sys/fs/cgroup/job/memory.max", "500000000\n");
  unsetenv("SLURM_MEM_PER_NODE");
  unsetenv("SLURM_MEM_PER_CPU");
  unsetenv("SLURM_JOB_CPUS_PER_NODE");
  EXPECT_EQ(host_memory_limit(root), 500'000'000U);
  testing::write_file(root / "proc/self/cgroup", "5:cpu:/job\n4:memory:/old\n");
  testing::write_file(root / "sys/fs/cgroup/memory/old/memory.limit_in_bytes", "400000000\n");
  EXPECT_EQ(host_memory_limit(root), 400'000'000U);
  setenv("SLURM_MEM_PER_CPU", "50", 1);
  setenv("SLURM_CPUS_ON_NODE", "4", 1);
  EXPECT_EQ(host_memory_limit(root), 200U << 20);
  // As Slurm 22.05 sets them in a step under --hint=nomultithread, with two threads to a core.
  setenv("SLURM_JOB_CPUS_PER_NODE", "3(x2),2", 1);
  setenv("SLURM_STEP_NUM_NODES", "3", 1);
  setenv("SLURM_NODEID", "2", 1);
  EXPECT_EQ(host_memory_limit(root), 100U << 20);
  setenv("SLURM_STEP_NUM_NODES", "1", 1);
  setenv("SLURM_NODEID", "0", 1);
  EXPECT_EQ(host_memory_limit(root), 150U << 20);
  setenv("SLURM_MEM_PER_NODE", "100", 1);
  EXPECT_EQ(host_memory_limit(root), 100U << 20);
}

}  // namespace
}  // namespace fanin::detail
