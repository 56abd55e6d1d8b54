#include "io/hdf5/decoder.hpp"

namespace fanin::io::hdf5 {
namespace {

class CategoryDecoder : public Decoder {
 public:
  CategoryDecoder(std::unique_ptr<Decoder> codes, CategoryValues categories, std::string place)
      : codes_(std::move(codes)), categories_(std::move(categories)), place_(std::move(place)) {}

  Column decode(const char* values, std::size_t stride, std::size_t rows) override {
    const Column codes = codes_->decode(values, stride, rows);
    decoded_.clear();
    for (std::size_t row = 0; row < rows; ++row) {
      const std::int64_t code = codes.kind(row) == Kind::integer ? codes.numbers[row].integer : -1;
      if (code >= std::ssize(categories_.values))
        throw detail::input_error(place_ + ": it has no category for the code " + std::to_string(code));
      decoded_.set(row, code < 0 ? Value() : categories_.values[code]);
    }
    Column column = decoded_.view();
    column.float32 = categories_.float32;
    return column;
  }

 private:
  std::unique_ptr<Decoder> codes_;
  CategoryValues categories_;
  std::string place_;
  ColumnBuffer decoded_;
};

}  // namespace

std::unique_ptr<Decoder> category_decoder(std::unique_ptr<Decoder> codes, CategoryValues categories,
                                          const std::string& place) {
  return std::make_unique<CategoryDecoder>(std::move(codes), std::move(categories), place);
}

}  // namespace fanin::io::hdf5
