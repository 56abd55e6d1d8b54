#pragma once

#include <string>
#include <vector>

#include "fanin/arrays.hpp"
#include "io/encoding/column_store.hpp"
#include "io/encoding/flatten.hpp"

namespace fanin::table {

/// Gives one of the caller's arrays as the columns of encoded batches. Numbers and a dictionary's indices of
/// 32 bits stay where they are if they have no gaps, and so does most text.
class ArrayReader {
 public:
  /// `array` has rows, and lasts until the next `start`. `name` is for messages. With `memory_is_kept`, the
  /// array before it is still there, so a dictionary at the same address is the same one.
  void start(const std::string& name, const Array& array, std::size_t component, bool memory_is_kept);
  /// The result lasts until the next call.
  io::Column read(std::size_t first_row, std::size_t rows);

 private:
  const char* element(std::size_t row) const {
    return data_ + static_cast<std::ptrdiff_t>(row) * array_->row_stride;
  }
  bool is_absent(std::size_t row) const { return absent_ != nullptr && absent_[row] != 0; }
  void find_absent(std::size_t first_row, std::size_t rows);
  /// The elements, aligned and without gaps.
  template <class T>
  const T* in_a_row(std::size_t first_row, std::size_t rows);
  template <class T>
  io::Column numbers(const T* elements, std::size_t rows);
  /// `whole(row)` may pass 64 bits.
  template <class Whole>
  io::Column wholes(std::size_t rows, Whole whole);
  io::Column unpack(std::size_t first_row, std::size_t rows);
  io::Column read_texts(std::size_t first_row, std::size_t rows);
  /// `find(row)` gives a text, and the end of the memory that may be read behind it.
  template <class Find>
  io::Column borrow_texts(std::size_t first_row, std::size_t rows, Find find);
  void read_dictionary();
  template <class T>
  io::Column coded(const T* indices, std::size_t rows);

  std::string name_;
  const Array* array_ = nullptr;
  std::size_t component_ = 0;
  const char* data_ = nullptr;
  io::ColumnStore dictionary_;
  /// Which of the batch's rows a mask, a bitmap or a fill value marks as missing. Null if none.
  const std::uint8_t* absent_ = nullptr;
  // Room for one batch.
  detail::ByteBuffer absent_bytes_;
  detail::ByteBuffer elements_;
  detail::ByteBuffer results_;
  detail::ByteBuffer kinds_;
  detail::ByteBuffer wides_;
  std::vector<detail::ByteBuffer> kept_;
};

}  // namespace fanin::table
