// shared_keys KEYS BYTES: every rank has each of KEYS keys once, with a value of 8, 64 or 256 BYTES, and
// `reduce_by_key` sums them. It is the case in which a shuffle by host saves the most.

#include "pairs.hpp"

namespace {

template <std::size_t Length>
void sum_by_key(const fanin::Context& ctx, std::int64_t keys) {
  using Value = std::array<std::int64_t, Length>;
  const auto add = [](Value& sum, const Value& more) {
    std::ranges::transform(sum, more, sum.begin(), std::plus());
  };
  bench::Checksum checksum;
  ctx.range(0, keys * ctx.size(), ctx.size())
      .map([keys](std::int64_t index) {
        std::pair<std::int64_t, Value> record(bench::mixed(index % keys), {});
        record.second.fill(index % 100);
        return record;
      })
      .reduce_by_key(add)
      .for_each([&](const auto& sum) { checksum.add(sum.first, {sum.second.back()}); });
  const std::string answer = checksum.total();
  if (ctx.rank() == 0) std::cout << answer << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  return fanin::run(argc, argv, [&](fanin::Context& ctx) {
    const std::string bytes = argc == 3 ? argv[2] : "";
    if (bytes != "8" && bytes != "64" && bytes != "256")
      throw fanin::Error("usage: shared_keys KEYS 8|64|256");
    const auto keys = static_cast<std::int64_t>(bench::count_of(argv[1]));
    (bytes == "8" ? sum_by_key<1> : bytes == "64" ? sum_by_key<8> : sum_by_key<32>)(ctx, keys);
  });
}
