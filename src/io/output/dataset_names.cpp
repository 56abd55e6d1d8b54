#include "io/output/dataset_names.hpp"

#include <algorithm>
#include <bit>
#include <set>

namespace fanin::io::output {
namespace {

/// HDF5 reads "/" and "." as paths.
std::string hdf5_name(const std::string& wanted) {
  std::string name = wanted.empty() || wanted == "." ? "_" : wanted;
  std::ranges::replace_if(
      name, [](char letter) { return letter == '/' || letter == '\0'; }, '_');
  return name;
}

/// The size of the first character, or 0 if it is a control character or is not UTF-8.
std::size_t printable_bytes(std::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  if (first < 0x80) return first >= ' ' && first != 0x7f ? 1 : 0;
  const std::size_t size = std::countl_one(first);
  const auto continues = [](char byte) { return (byte & 0xc0) == 0x80; };
  return first >= 0xc2 && first <= 0xf4 && size <= text.size() &&
                 std::ranges::all_of(text.substr(1, size - 1), continues)
             ? size
             : 0;
}

/// netCDF also wants UTF-8 of up to 256 bytes, without a sign at its start or a blank at its end.
std::string netcdf_name(const std::string& wanted) {
  constexpr std::size_t enough_bytes = 240;  // It leaves room for a copy's number.
  const std::string whole = hdf5_name(wanted);
  const char first = whole.front();
  const bool starts_well = (first & 0x80) != 0 || first == '_' || (first >= '0' && first <= '9') ||
                           ((first | 0x20) >= 'a' && (first | 0x20) <= 'z');
  std::string name = starts_well ? "" : "_";
  for (std::string_view rest = whole; !rest.empty() && name.size() < enough_bytes;) {
    const std::size_t size = printable_bytes(rest);
    name += size == 0 ? "_" : rest.substr(0, size);
    rest.remove_prefix(std::max<std::size_t>(size, 1));
  }
  if (name.back() == ' ') name.back() = '_';
  return name;
}

}  // namespace

std::vector<std::string> dataset_names(const std::vector<std::string>& wanted, Format format) {
  const std::set<std::string> taken(wanted.begin(), wanted.end());
  std::vector<std::string> names;
  std::set<std::string> used;
  for (const std::string& own : wanted) {
    const std::string stem = format == Format::parquet  ? own
                             : format == Format::netcdf ? netcdf_name(own)
                                                        : hdf5_name(own);
    std::string name = stem;
    for (int copy = 2; used.contains(name) || (name != own && taken.contains(name)); ++copy)
      name = stem + "_" + std::to_string(copy);
    used.insert(name);
    names.push_back(name);
  }
  return names;
}

}  // namespace fanin::io::output
