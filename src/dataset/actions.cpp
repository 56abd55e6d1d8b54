#include "fanin/detail/dataset/actions.hpp"

#include <array>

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

struct Part {
  PartHeader header;
  std::string_view records;
};

/// The parts in some buffers that hold the first `limit` records, in partition order. The last may hold more.
std::vector<Part> leading_parts(std::span<const std::string_view> buffers, std::size_t limit) {
  std::vector<Part> parts;
  for (const std::string_view bytes : buffers) {
    for (ByteReader in(bytes); !in.done();) {
      const auto header = decoded<PartHeader>(in);
      const std::string_view records(in.take(header.bytes), header.bytes);
      if (header.records > 0) parts.push_back({header, records});
    }
  }
  std::ranges::sort(parts, {}, [](const Part& part) { return part.header.partition; });
  std::size_t needed = 0;
  for (std::size_t records = 0; needed < parts.size() && records < limit; ++needed)
    records += parts[needed].header.records;
  parts.resize(needed);
  return parts;
}

/// With a limit, parts that lie beyond it are dropped on their way up the tree.
std::vector<ByteBuffer> share_parts(Runtime& runtime, ByteBuffer own, std::size_t limit) {
  if (limit == std::numeric_limits<std::size_t>::max()) return runtime.comm.all_gather(own.view());
  const auto merge = [&](std::string_view left, std::string_view right) {
    ByteBuffer both;
    for (const Part& part : leading_parts(std::array{left, right}, limit)) {
      encode(both, part.header);
      both.append(part.records);
    }
    return both;
  };
  std::vector<ByteBuffer> all;
  all.push_back(merge_ranks(runtime, std::move(own), merge));
  return all;
}

}  // namespace

std::int64_t count_records(Node& node) {
  std::uint64_t count = 0;
  node.run_action("count", [&] {
    for (const int partition : node.own_partitions())
      node.compute(partition, [&](RecordSpan batch) { count += batch.size; });
    count = node.runtime().comm.sum(count);
    node.runtime().comm.conclude();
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

    const std::vector<ByteBuffer> all = share_parts(node.runtime(), std::move(own), limit);
    std::vector<std::string_view> buffers(all.size());
    std::ranges::transform(all, buffers.begin(), &ByteBuffer::view);
    left = limit;
    for (const Part& part : leading_parts(buffers, limit)) {
      ByteReader in(part.records);
      const std::size_t count = std::min<std::size_t>(part.header.records, left);
      load(in, count);
      left -= count;
    }
  });
}

}  // namespace fanin::detail
