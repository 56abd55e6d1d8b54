// many_partitions KIND COUNT: jobs whose bookkeeping could outgrow the budget, for test_partition_memory.py.

#include <iostream>

#include "fanin/fanin.hpp"

namespace {

using Long = std::int64_t;

Long unions(const fanin::Context& ctx, const std::string& kind, int count) {
  auto all = ctx.empty<Long>();
  for (int i = 0; i < count; ++i) {
    const auto more = ctx.range(0, 10, 1);
    all = kind == "prepended" ? more.union_with(all) : all.union_with(more);
  }
  return all.count();
}

Long shuffle(const fanin::Context& ctx, Long records, int inputs, std::optional<int> outputs) {
  return ctx.range(0, records, inputs)
      .map([](Long i) { return std::pair(i, i); })
      .reduce_by_key(std::plus(), {.partitions = outputs})
      .count();
}

}  // namespace

int main(int argc, char** argv) {
  return fanin::run(argc, argv, [&](fanin::Context& ctx) {
    const std::string kind = argv[1];
    const int count = std::stoi(argv[2]);
    const Long result = kind == "inputs"    ? shuffle(ctx, 300'000, count, {})
                        : kind == "outputs" ? shuffle(ctx, 3'000'000, 8, count)
                        : kind == "keys"    ? shuffle(ctx, count, 8, 1)
                        : kind == "cached"  ? ctx.range(0, 300'000, count).cache().count()
                                            : unions(ctx, kind, count);
    if (ctx.rank() == 0) std::cout << result << '\n';
  });
}
