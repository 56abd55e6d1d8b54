#include "table/arrays/key_spellings.hpp"

#include <cmath>
#include <unordered_map>

#include "fanin/detail/base/hash.hpp"
#include "fanin/detail/codec/codec.hpp"

namespace fanin::table {

// Of two spellings of a value, at least one is not the shortest. So only those need to be kept and exchanged.
bool spellings_collide(const FlatTexts& cells, const FlatNumbers& numbers, detail::Communicator* comm) {
  const io::Column values = numbers.view();
  const auto value_bits = [&](std::size_t row) {
    return std::bit_cast<std::uint64_t>(values.real(row) + 0.0);
  };
  const auto is_shortest = [&](std::size_t row) {
    const std::string_view cell = cells[row];
    if (values.whole(row)) return cell.front() != '+' && cell != "-0";
    // A real such as 1e+21 has a second shortest spelling as a whole number.
    if (values.kind(row) == io::Kind::real && values.real(row) == std::floor(values.real(row))) return false;
    return cell == io::as_text(values[row]);
  };
  using Spellings = std::unordered_map<std::uint64_t, std::uint64_t>;
  Spellings unusual;
  bool collide = false;
  const auto note = [&](std::uint64_t value, std::uint64_t spelling) {
    collide |= unusual.emplace(value, spelling).first->second != spelling;
  };
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    if (!is_shortest(row)) note(value_bits(row), detail::hash_bytes(cells[row]));
  }
  if (comm != nullptr) {
    for (const detail::ByteBuffer& bytes : comm->all_gather(detail::to_bytes(unusual).view())) {
      for (const auto& [value, spelling] : detail::from_bytes<Spellings>(bytes.view())) note(value, spelling);
    }
  }
  for (std::size_t row = 0; !unusual.empty() && row < numbers.size(); ++row) {
    const auto known = unusual.find(value_bits(row));
    collide |= known != unusual.end() && known->second != detail::hash_bytes(cells[row]);
  }
  return comm != nullptr ? comm->any(collide) : collide;
}

}  // namespace fanin::table
