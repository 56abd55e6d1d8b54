#pragma once

#include <fmt/format.h>

#include <map>
#include <random>
#include <string>
#include <vector>

#include "fanin/detail/codec/codec.hpp"
#include "fanin/detail/io/source.hpp"
#include "support/support.hpp"

namespace fanin::testing {

using Strings = std::vector<std::string>;

/// A cell as the tests write it: `<text>`, `7`, `7.5f`, or `-` for a missing value.
inline std::string shown(const io::Value& value) {
  switch (static_cast<io::Kind>(value.index())) {
    case io::Kind::integer: return fmt::format("{}", std::get<std::int64_t>(value));
    case io::Kind::wide: return fmt::format("{}w", std::get<io::Int128>(value));
    case io::Kind::real: return fmt::format("{}f", std::get<double>(value));
    case io::Kind::text: return fmt::format("<{}>", std::get<std::string_view>(value));
    default: return "-";
  }
}

class TextInput : public ::testing::Test {
 protected:
  /// Backwards, no partition goes on from where the one before it stopped.
  enum class Order { forwards, backwards };

  std::string write(std::string_view content, const std::string& name = "input.csv") {
    return write_file(folder / name, content);
  }

  /// Every rank reads its partitions; all get the elements of all partitions in order.
  Strings gather(const io::Source& source, Order order, detail::FunctionRef<void(int, Strings&)> read) {
    std::map<int, Strings> parts;
    runtime.comm.collectively("reading", [&] {
      std::vector<int> own = source.placement().owned_by(world_rank());
      if (order == Order::backwards) std::reverse(own.begin(), own.end());
      for (const int partition : own) read(partition, parts[partition]);
      for (const auto& bytes : runtime.comm.all_gather(detail::to_bytes(parts).view())) {
        parts.merge(detail::from_bytes<std::map<int, Strings>>(bytes.view()));
      }
    });
    Strings all;
    for (const auto& [partition, part] : parts) all.insert(all.end(), part.begin(), part.end());
    return all;
  }

  Strings lines(const Strings& paths, const TextOptions& options = {}, Order order = Order::forwards) {
    const auto source = io::open_text(runtime, paths, options);
    return gather(*source, order, [&](int partition, Strings& out) {
      source->read(partition, [&](auto batch) { out.insert(out.end(), batch.begin(), batch.end()); });
    });
  }

  /// Each row is its cells, `shown` and joined by blanks.
  Strings rows(const Strings& paths, const std::vector<io::ColumnRequest>& requests,
               const ReadOptions& options = {}, Order order = Order::forwards) {
    const auto source = io::find_table(runtime, paths, options)->open(requests);
    return gather(*source, order, [&](int partition, Strings& out) {
      source->read(partition, [&](const io::Batch& batch) {
        for (std::size_t row = 0; row < batch.rows; ++row) {
          std::string& text = out.emplace_back();
          for (const io::Column& column : batch.columns)
            text += (text.empty() ? "" : " ") + shown(column[row]);
        }
      });
    });
  }

  const std::vector<io::ColumnRequest> key_and_number{{"k", io::Reading::key}, {"v", io::Reading::number}};
  detail::Runtime runtime{MPI_COMM_WORLD, {}};
  std::filesystem::path folder = shared_folder();
};

/// Seeded choices that are the same with every standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}
  std::size_t below(std::size_t bound) { return engine_() % bound; }
  bool one_in(std::size_t chances) { return below(chances) == 0; }
  std::string pick(const Strings& choices) { return choices[below(choices.size())]; }
  std::string word(std::string_view alphabet, std::size_t size) {
    std::string text;
    while (text.size() < size) text += alphabet[below(alphabet.size())];
    return text;
  }

 private:
  std::mt19937_64 engine_;
};

inline std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  while (times-- != 0) all += text;
  return all;
}

}  // namespace fanin::testing
