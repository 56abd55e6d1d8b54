#include "io/parquet_module.hpp"

#include <algorithm>
#include <array>

#include "io/input_reader.hpp"
#include "io/module.hpp"

namespace fanin::io {
namespace {

bool starts_as_parquet(detail::Runtime& runtime, const InputFile& file) {
  if (runtime.comm.rank() != first_reader(runtime.hosts, file)) return false;
  std::array<char, 32> bytes{};
  const std::string_view head(bytes.data(), InputReader::open(file, [&] {
                                              runtime.comm.check();
                                            })->read_at(0, bytes.data(), bytes.size()));
  // The header of a text table may start with the same letters. A page's or a footer's starts with 0x15.
  const auto is_binary = [](unsigned char byte) { return byte < '\t' || byte == 0x15; };
  return (head.starts_with("PAR1") || head.starts_with("PARE")) && std::ranges::any_of(head, is_binary);
}

}  // namespace

const ParquetModule& parquet_module() {
#ifdef FANIN_LACKS_PARQUET
  throw detail::usage_error("this fanin was built without Parquet, which needs Thrift, Snappy and Brotli");
#endif
  static const auto& functions = *static_cast<const ParquetModule*>(load_module("parquet", "Parquet"));
  return functions;
}

bool is_marker_file(const InputFile& file) {
  const std::string_view name = std::string_view(file.path).substr(file.path.rfind('/') + 1);
  return name == "_SUCCESS" || name == "_metadata" || name == "_common_metadata" ||
         name.starts_with("_started_") || name.starts_with("_committed_") || name.ends_with("_$folder$") ||
         (name.starts_with('.') && name.ends_with(".crc")) ||
         ('/' + file.path).find("/_temporary/0/") != std::string::npos;
}

bool are_parquet(detail::Runtime& runtime, std::span<const InputFile> files) {
  const auto has_data = [](const InputFile& file) { return file.size != 0 && !is_marker_file(file); };
  const auto first = std::ranges::find_if(files, has_data);
  if (first == files.end()) return false;
  // A filter may rule out the first of a table's folders, and then what it holds must not matter.
  const InputFile& last = *std::find_if(files.rbegin(), files.rend(), has_data);
  return runtime.comm.any(starts_as_parquet(runtime, *first) ||
                          (last.path.find('=') != std::string::npos && starts_as_parquet(runtime, last)));
}

}  // namespace fanin::io
