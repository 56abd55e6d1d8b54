#pragma once

#include "fanin/detail/io/source.hpp"

namespace fanin::io {

/// Forwards to the origin of an input's batch. Derived classes override some of the answers.
class ForwardingOrigin : public Origin {
 public:
  const Origin* input = nullptr;

  const std::string& path() const override { return input->path(); }
  std::string locate(std::size_t row) const override { return input->locate(row); }
  std::string not_a_number(std::string_view cell) const override { return input->not_a_number(cell); }
  const CellFormat& cell_format() const override { return input->cell_format(); }
  std::vector<Value> attribute(const std::string& path) const override { return input->attribute(path); }
  bool is_float32_attribute(const std::string& path) const override {
    return input->is_float32_attribute(path);
  }
  Value column_attribute(std::size_t column, const std::string& name) const override {
    return input->column_attribute(column, name);
  }
};

}  // namespace fanin::io
