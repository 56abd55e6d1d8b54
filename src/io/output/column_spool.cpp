#include "io/output/column_spool.hpp"

#include <numeric>

namespace fanin::io::output {
namespace {

/// Each batch starts with this. The arrays that its kinds need follow, and then the bytes of its texts.
struct BatchHead {
  unsigned rows;
  unsigned present;

  bool mixed() const { return (present & (present - 1)) != 0; }
  bool has_numbers() const { return (present & (bit(Kind::integer) | bit(Kind::real))) != 0; }
};

template <class T>
const T* read_array(Spool::Reader& bytes, std::vector<T>& array, std::size_t size) {
  array.resize(size);
  bytes.read(array.data(), size * sizeof(T));
  return array.data();
}

}  // namespace

std::string_view ColumnSpool::write(std::size_t rows, const Column& column) {
  const BatchHead head{static_cast<unsigned>(rows), column.present};
  spool_.write(&head, sizeof head);
  if (head.mixed()) spool_.write(column.kinds, rows * sizeof(Kind));
  if (head.has_numbers()) spool_.write(column.numbers, rows * sizeof(Number));
  if (column.may_hold(Kind::wide)) spool_.write(column.wides, rows * sizeof(Int128));
  if (!column.may_hold(Kind::text)) return {};

  std::array<std::uint64_t, batch_rows> sizes;
  const bool mixed = head.mixed();
  std::size_t total = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    sizes[row] = !mixed || column.kinds[row] == Kind::text ? column.texts[row].size() : 0;
    total += sizes[row];
  }
  text_.resize(total);
  char* at = text_.data();
  for (std::size_t row = 0; row < rows; at += sizes[row++]) {
    if (sizes[row] != 0) detail::copy_padded(at, column.texts[row].data(), sizes[row]);
  }
  spool_.write(sizes.data(), rows * sizeof(std::uint64_t));
  spool_.write(text_.data(), total);
  return text_.view();
}

std::size_t ColumnSpool::Reader::next() {
  BatchHead head{};
  bytes_.read(&head, sizeof head);
  column_.present = head.present;
  if (head.mixed()) column_.kinds = read_array(bytes_, kinds_, head.rows);
  if (head.has_numbers()) column_.numbers = read_array(bytes_, numbers_, head.rows);
  if (column_.may_hold(Kind::wide)) column_.wides = read_array(bytes_, wides_, head.rows);
  if (!column_.may_hold(Kind::text)) return head.rows;

  read_array(bytes_, text_sizes_, head.rows);
  text_.resize(std::reduce(text_sizes_.begin(), text_sizes_.end()));
  bytes_.read(text_.data(), text_.size());
  texts_.resize(head.rows);
  const char* at = text_.data();
  for (std::size_t row = 0; row < head.rows; ++row) {
    texts_[row] = {at, text_sizes_[row]};
    at += text_sizes_[row];
  }
  column_.texts = texts_.data();
  return head.rows;
}

}  // namespace fanin::io::output
