#include "fanin/detail/dataset/actions.hpp"

#include <map>

namespace fanin::detail {
namespace {

/// Ends the computing of a partition early.
struct Enough {};

/// What stands before a partition's encoded records.
struct PartHeader {
  std::uint64_t partition;
  std::uint64_t records;
  std::uint64_t bytes;
};

}  // namespace

std::int64_t count_records(Node& node) {
  std::uint64_t count = 0;
  node.run_action("count", [&] {
    for (const int partition : node.own_partitions())
      node.compute(partition, [&](RecordSpan batch) { count += batch.size; });
    count = node.runtime().comm.sum(count);
  });
  return static_cast<std::int64_t>(count);
}

void gather_records(Node& node, const char* action, std::size_t limit,
                    FunctionRef<void(ByteBuffer&, RecordSpan)> save,
                    FunctionRef<void(ByteReader&, std::size_t)> load) {
  node.run_action(action, [&] {
    ByteBuffer own;
    std::size_t left = limit;
    for (const int partition : node.own_partitions()) {
      if (left == 0) break;
      const std::size_t left_before = left;
      const std::size_t start = own.size();
      own.extend(sizeof(PartHeader));
      try {
        node.compute(partition, [&](RecordSpan batch) {
          batch.size = std::min(batch.size, left);
          save(own, batch);
          left -= batch.size;
          if (left == 0) throw Enough{};
        });
      } catch (const Enough&) {  // NOLINT(bugprone-empty-catch)
      }
      store(own.data() + start, PartHeader{std::uint64_t(partition), left_before - left,
                                           own.size() - start - sizeof(PartHeader)});
    }

    const std::vector<ByteBuffer> all = node.runtime().comm.all_gather(std::exchange(own, {}).view());
    std::map<std::uint64_t, std::pair<std::size_t, std::string_view>> parts;
    for (const ByteBuffer& bytes : all) {
      for (ByteReader in(bytes.view()); !in.done();) {
        const auto header = decoded<PartHeader>(in);
        parts[header.partition] = {header.records, {in.take(header.bytes), header.bytes}};
      }
    }
    left = limit;
    for (const auto& [partition, part] : parts) {
      ByteReader in(part.second);
      load(in, std::min(part.first, left));
      left -= std::min(part.first, left);
    }
  });
}

}  // namespace fanin::detail
