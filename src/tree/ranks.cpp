#include "fanin/detail/tree/ranks.hpp"

#include "fanin/detail/tree/reduction.hpp"

namespace fanin::detail {
namespace {

class BytesMerger final : public Merger {
 public:
  explicit BytesMerger(MergeBytes merge) : merge_(merge) {}

  void merge(void* left, void* right) override {
    buffer(left) = merge_(buffer(left).view(), buffer(right).view());
  }
  Partial copy(const void* value) override { return load(buffer(value).view()); }
  void save(ByteBuffer& out, const void* value) override { out.append(buffer(value).view()); }
  Partial load(std::string_view bytes) override { return std::make_shared<ByteBuffer>(bytes); }

  std::span<char> raw_bytes(const void* value) override {
    return {buffer(value).data(), buffer(value).size()};
  }
  Partial with_raw_bytes(std::size_t size) override {
    auto value = std::make_shared<ByteBuffer>();
    value->resize(size);
    return value;
  }

 private:
  static ByteBuffer& buffer(const void* value) { return *static_cast<ByteBuffer*>(const_cast<void*>(value)); }

  MergeBytes merge_;
};

}  // namespace

ByteBuffer merge_ranks(Runtime& runtime, ByteBuffer own, MergeBytes merge, RankTree tree) {
  const int rank = runtime.comm.rank();
  BytesMerger merger(merge);
  const Partial result =
      reduce_along_tree(runtime, Placement(runtime.comm.size(), runtime.comm.size()), {&rank, 1},
                        {.merger = merger,
                         .depth = tree.depth,
                         .zero = nullptr,
                         .zero_at = ZeroAt::nowhere,
                         .recorded = tree.recorded},
                        [&](int /*partition*/) -> Partial {
                          return own.empty() ? nullptr : std::make_shared<ByteBuffer>(std::move(own));
                        });
  return result ? std::move(*static_cast<ByteBuffer*>(result.get())) : ByteBuffer();
}

}  // namespace fanin::detail
