#include "table/saving/key_codes.hpp"

namespace fanin::table {
namespace {

/// Caches an axis's codes: it looks up each dictionary entry only once, and a repeated integer once a batch.
class KeyCoder {
 public:
  explicit KeyCoder(std::shared_ptr<CodedAxis> axis) : axis_(std::move(axis)) {}

  /// The result lasts until the next call.
  io::Column operator()(const io::Column& key, const io::Batch& batch) {
    codes_.resize(batch.rows);
    for (std::size_t first = 0; first < batch.rows; first += io::batch_rows) {
      const std::span codes = std::span(codes_).subspan(first, std::min(io::batch_rows, batch.rows - first));
      if (key.encoding == io::Encoding::dictionary && key.stamp != 0) {
        encode_entries(key, key.codes + first, codes);
      } else {
        encode_rows(flatten_(key, batch.runs, first, codes.size()), codes);
      }
    }
    return {.present = bit(io::Kind::integer), .numbers = reinterpret_cast<const io::Number*>(codes_.data())};
  }

 private:
  void encode_rows(const io::Column& plain, std::span<std::int64_t> codes) {
    // Each number equals the next.
    const bool repeats = plain.all(io::Kind::integer) &&
                         std::memcmp(plain.numbers, plain.numbers + 1, codes.subspan(1).size_bytes()) == 0;
    axis_->encode(plain, repeats ? codes.first(1) : codes);
    if (repeats) std::ranges::fill(codes, std::int64_t{codes.front()});
  }

  void encode_entries(const io::Column& dictionary, const std::uint32_t* entries,
                      std::span<std::int64_t> codes) {
    if (std::exchange(stamp_, dictionary.stamp) != dictionary.stamp)
      known_.assign(dictionary.dictionary_size, CodedAxis::no_code);
    if (look_up(entries, codes)) return;

    // A dictionary entry that no row uses must not be added to the axis.
    std::array<std::uint32_t, io::batch_rows> unknown;
    std::size_t count = 0;
    for (std::size_t row = 0; row < codes.size(); ++row) {
      if (known_[entries[row]] != CodedAxis::no_code) continue;
      known_[entries[row]] = 0;
      unknown[count++] = entries[row];
    }
    io::Column wanted = dictionary;
    wanted.codes = unknown.data();
    axis_->encode(flatten_(wanted, {}, 0, count), codes.first(count));
    for (std::size_t i = 0; i < count; ++i) known_[unknown[i]] = codes[i];
    look_up(entries, codes);
  }

  /// Returns whether all the entries have codes.
  bool look_up(const std::uint32_t* entries, std::span<std::int64_t> codes) const {
    const std::int64_t* known = known_.data();
    bool all_known = true;
#pragma GCC unroll 4
    for (std::int64_t& code : codes) {
      code = known[*entries++];
      all_known &= code != CodedAxis::no_code;
    }
    return all_known;
  }

  std::shared_ptr<CodedAxis> axis_;
  std::vector<std::int64_t> codes_;
  std::uint64_t stamp_ = 0;
  std::vector<std::int64_t> known_;  ///< The code of each entry of the dictionary with that stamp.
  io::ColumnFlattener flatten_;
};

}  // namespace

detail::NodePtr with_key_codes(const detail::NodePtr& input, std::size_t key,
                               std::shared_ptr<CodedAxis> axis) {
  return transformed(input, "code a key",
                     [key, coder = KeyCoder(std::move(axis)), columns = std::vector<io::Column>()](
                         const io::Batch& batch, VisitBatch visit) mutable {
                       columns.assign(batch.columns.begin(), batch.columns.end());
                       columns[key] = coder(columns[key], batch);
                       visit(batch.with(columns));
                     });
}

}  // namespace fanin::table
