#include <fmt/format.h>

#include <algorithm>

#include "fanin/detail/codec/codec.hpp"
#include "table/groupby/key_map.hpp"
#include "table/rows/order_key.hpp"
#include "table/saving/axes.hpp"
#include "table/saving/key_numbers.hpp"

namespace fanin::table {
namespace {

class ValueAxis final : public CodedAxis {
 public:
  ValueAxis(const io::ColumnInfo& key, std::size_t most_bytes)
      : key_(key), most_bytes_(most_bytes), numbers_(number_reading(key)) {}

  void encode(const io::Column& column, std::span<std::int64_t> codes) override {
    std::array<Group, io::batch_rows> groups;
    seen_.look_up({&column, 1}, Equality::as_key, most_bytes_ / 2, packed_, {groups.data(), codes.size()});
    std::copy_n(groups.begin(), codes.size(), codes.begin());
    check_size(seen_.size() * bytes_per_value + seen_.bytes());
  }

  std::uint64_t arrange(detail::Communicator& comm) override {
    each_seen([&](Entry entry) { values_.push_back(std::move(entry)); });
    std::ranges::sort(values_);
    unite_over_ranks(comm);
    each_seen([&](const Entry& entry) {
      places_.push_back(std::ranges::lower_bound(values_, entry.first, {}, &Entry::first) - values_.begin());
    });
    as_numbers_ = key_.type == ColumnType::cell;
    KeyNumbers numbers;
    for (std::size_t first = 0; as_numbers_ && first < values_.size(); first += io::batch_rows) {
      const std::size_t count = std::min(io::batch_rows, values_.size() - first);
      numbers.add(coordinates(first, count), count);
    }
    as_numbers_ = as_numbers_ && numbers.suffice();
    return values_.size();
  }

  void place(std::span<std::int64_t> codes) const override {
    for (std::int64_t& code : codes) code = places_[code];
  }

  io::Column coordinates(std::uint64_t first, std::size_t count) override {
    bytes_.resize(0);
    for (const Entry& entry : std::span(values_).subspan(first, count)) bytes_.append(entry.second);
    const char* at = bytes_.data();
    for (std::size_t row = 0; row < count; ++row) at = packed_.decode(row, at, 1);
    const io::Column column = unpacked(count);
    return as_numbers_ ? numbers_.read(column, {count, {&column, 1}, ResultOrigin("the result")}) : column;
  }

 private:
  /// A value's order key, and its packed form.
  using Entry = std::pair<std::string, std::string>;
  /// Two lists are merged into a third.
  static constexpr std::size_t copies = 3;
  static constexpr std::size_t bytes_per_value = copies * sizeof(Entry);

  void check_size(std::size_t bytes) const {
    if (bytes <= most_bytes_) return;
    throw Error(fmt::format("the key {} has too many values for a grid (write .h5, or raise {})",
                            detail::in_quotes(key_.name), detail::setting("memory")));
  }

  io::Column unpacked(std::size_t count) {
    unpack_column(packed_.row(0), 1, count, buffer_);
    return buffer_.view();
  }

  /// In the order of their codes.
  void each_seen(detail::FunctionRef<void(Entry)> visit) {
    const ColumnOrder order{.keys = true, .format = key_.format};
    for (std::size_t first = 0; first < seen_.size(); first += io::batch_rows) {
      const std::size_t count = std::min(io::batch_rows, seen_.size() - first);
      seen_.copy_keys(first, count, packed_);
      const io::Column column = unpacked(count);
      for (std::size_t row = 0; row < count; ++row) {
        bytes_.clear();
        order.append_key(bytes_, column[row]);
        const std::size_t key_bytes = bytes_.size();
        const std::span value(packed_.row(row), 1);
        encode_values(value, bytes_.extend(encoded_size(value)));
        visit(Entry(bytes_.view().substr(0, key_bytes), bytes_.view().substr(key_bytes)));
      }
    }
  }

  /// Merges along a tree, because most ranks have seen most values.
  void unite_over_ranks(detail::Communicator& comm) {
    constexpr int tag = 0;
    comm.barrier();
    for (int distance = 1; distance < comm.size(); distance *= 2) {
      if ((comm.rank() & distance) != 0) {
        comm.send(comm.rank() - distance, tag, detail::to_bytes(values_));
        break;
      }
      if (comm.rank() + distance < comm.size())
        unite(detail::from_bytes<std::vector<Entry>>(comm.receive(comm.rank() + distance, tag).view()));
    }
    comm.finish_sends();
    detail::ByteBuffer all = comm.rank() == 0 ? detail::to_bytes(values_) : detail::ByteBuffer();
    comm.broadcast(all, 0);
    values_ = detail::from_bytes<std::vector<Entry>>(all.view());
  }

  void unite(std::vector<Entry> others) {
    const auto added = values_.insert(values_.end(), std::make_move_iterator(others.begin()),
                                      std::make_move_iterator(others.end()));
    std::inplace_merge(values_.begin(), added, values_.end());
    values_.erase(std::ranges::unique(values_, {}, &Entry::first).begin(), values_.end());
    std::size_t bytes = values_.size() * bytes_per_value;
    for (const Entry& entry : values_) bytes += entry.second.size();
    check_size(bytes);
  }

  io::ColumnInfo key_;
  std::size_t most_bytes_;
  KeyMap seen_{1};                    ///< On this rank. A value's group is its code.
  std::vector<Entry> values_;         ///< Of all ranks, in order.
  std::vector<std::int64_t> places_;  ///< By code.
  bool as_numbers_ = false;
  ColumnReading numbers_;
  PackedRows packed_{1};
  detail::ByteBuffer bytes_;
  io::ColumnBuffer buffer_;
};

}  // namespace

std::shared_ptr<CodedAxis> value_axis(const io::ColumnInfo& key, std::size_t most_bytes) {
  return std::make_shared<ValueAxis>(key, most_bytes);
}

}  // namespace fanin::table
