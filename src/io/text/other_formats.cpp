#include "io/text/other_formats.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cstdint>
#include <filesystem>
#include <span>

#include "fanin/error.hpp"
#include "io/text/characters.hpp"

namespace fanin::io::text {
namespace {

using namespace std::string_view_literals;

struct ForeignFormat {
  std::string_view signature;
  std::string_view description;
  std::size_t offset = 0;
};

constexpr auto utf16 = "is UTF-16 (convert it with iconv -f UTF-16 -t UTF-8)"sv;
constexpr auto r_data = "is R's own format (save it with write.csv)"sv;
constexpr auto parquet_file = "is Parquet, which is read only as a table, from a file, and apart from text"sv;
constexpr auto pickle = "is a Python pickle (save it as CSV or HDF5)"sv;
constexpr auto classic_netcdf =
    "is netCDF, which is read only as a table, uncompressed, from a file, and apart from text"sv;
constexpr std::array foreign_formats{
    ForeignFormat{"\xFF\xFE\0\0"sv, "is UTF-32 (convert it with iconv -f UTF-32 -t UTF-8)"},
    ForeignFormat{"\xFF\xFE", utf16},
    ForeignFormat{"\xFE\xFF", utf16},
    ForeignFormat{"\x89HDF\r\n",
                  "is HDF5, which is read only as a table, uncompressed, from a file, and apart from text"},
    ForeignFormat{"CDF\1", classic_netcdf},
    ForeignFormat{"CDF\2", classic_netcdf},
    ForeignFormat{"CDF\5", classic_netcdf},
    ForeignFormat{"PK\x03\x04", "is a zip archive or a workbook (unpack it, or save it as CSV)"},
    ForeignFormat{"PAR1\x15", parquet_file},
    ForeignFormat{"\xFD\x37zXZ", "is compressed with xz (pipe it through xzcat, and name - as the input)"},
    ForeignFormat{"1AY&SY", "is compressed with bzip2 (pipe it through bzcat, and name - as the input)", 4},
    ForeignFormat{"\x04\x22\x4D\x18",
                  "is compressed with LZ4 (pipe it through lz4cat, and name - as the input)"},
    ForeignFormat{"7z\xBC\xAF", "is a 7z archive (unpack it)"},
    ForeignFormat{"Rar!\x1A", "is a RAR archive (unpack it)"},
    ForeignFormat{"\x93NUMPY", "is a NumPy array (save it as HDF5, with h5py)"},
    ForeignFormat{"SIMPLE  =                    T",
                  "is FITS (convert its table to HDF5 or CSV, as astropy can)"},
    ForeignFormat{"ARROW1\0"sv, "is Arrow or Feather (convert it to CSV or HDF5)"},
    ForeignFormat{"Obj\x01", "is Avro (convert it to CSV or HDF5)"},
    ForeignFormat{"SQLite format 3\0"sv, "is an SQLite database (export its table as CSV)"},
    ForeignFormat{"root\0\0"sv, "is a ROOT file (convert its tree to HDF5, as uproot and h5py can)"},
    ForeignFormat{"\xD0\xCF\x11\xE0", "is an Excel 97 workbook or another Office file (save it as CSV)"},
    ForeignFormat{"MATLAB 5.0 MAT-file", "is an older MATLAB file (save it with -v7.3, which is HDF5)"},
    ForeignFormat{"X\n\0\0\0"sv, r_data},
    ForeignFormat{"RDX2\nX\n", r_data},
    ForeignFormat{"RDX3\nX\n", r_data},
    ForeignFormat{"\x80\x04\x95", pickle},
    ForeignFormat{"\x80\x05\x95", pickle},
    ForeignFormat{"<stata_dta>", "is a Stata file (export it as CSV)"},
    ForeignFormat{"$FL2@(#)", "is an SPSS file (export it as CSV)"},
    ForeignFormat{"BAM\x01", "is BAM (pipe it through samtools view, and name - as the input)"},
    ForeignFormat{"BCF\x02", "is BCF (pipe it through bcftools view, and name - as the input)"},
    ForeignFormat{"%PDF-1.", "is a PDF document"},
    ForeignFormat{"\x89PNG\r\n", "is a PNG image"},
    ForeignFormat{"\xFF\xD8\xFF", "is a JPEG image"},
    ForeignFormat{"II*\0"sv, "is a TIFF image"},
    ForeignFormat{"MM\0*"sv, "is a TIFF image"},
    ForeignFormat{"\177ELF", "is a program"},
};

/// Text may start like these, so they count only where a zero byte is near.
constexpr std::array formats_with_plain_signatures{
    ForeignFormat{"GRIB", "is GRIB (convert it with cdo -f nc4 copy)"},
    ForeignFormat{"BUFR", "is BUFR (convert it to CSV or HDF5)"},
    ForeignFormat{"ORC", "is ORC (convert it to CSV or HDF5)"},
    ForeignFormat{"PAR1", parquet_file},
    ForeignFormat{"FEA1", "is Feather (convert it to CSV or HDF5)"},
    ForeignFormat{"CRAM", "is CRAM (pipe it through samtools view, and name - as the input)"},
    ForeignFormat{"DUCK", "is a DuckDB database (export its table as CSV)", 8},
    ForeignFormat{"ustar", "is a tar archive (unpack it)", 257},
};

constexpr auto json = "is JSON, not a table of rows (convert it to CSV)"sv;
constexpr auto html = "is a web page, not a table of rows (did a download fail?)"sv;
constexpr std::array markup_formats{
    ForeignFormat{"{\"", json},
    ForeignFormat{"[{\"", json},
    ForeignFormat{"{\n", json},
    ForeignFormat{"[\n", json},
    ForeignFormat{"<?xml ", "is XML, not a table of rows (convert it to CSV)"},
    ForeignFormat{"<!DOCTYPE html", html},
    ForeignFormat{"<!doctype html", html},
    ForeignFormat{"<html", html},
    ForeignFormat{"version https://git-lfs", "only points to a file in Git LFS (fetch it with git lfs pull)"},
};

void refuse_any_of(std::span<const ForeignFormat> formats, std::string_view head, const std::string& name) {
  for (const ForeignFormat& format : formats) {
    if (head.substr(std::min(format.offset, head.size())).starts_with(format.signature))
      throw detail::input_error(fmt::format("{} {}", name, format.description));
  }
}

bool is_control(char c) {
  constexpr char escape = '\x1B';
  return static_cast<unsigned char>(c) < ' ' && !is_white_space(c) && c != escape;
}

}  // namespace

void refuse_binary(std::string_view head, const std::string& name) {
  head = head.substr(0, 512);
  refuse_any_of(foreign_formats, head, name);
  if (head.find('\0') != std::string_view::npos) refuse_any_of(formats_with_plain_signatures, head, name);
  // A tenth of random bytes are control characters. Text may have a stray one, or one kind as its separator.
  std::uint32_t kinds = 0;
  std::size_t controls = 0;
  for (const char c : head) {
    if (!is_control(c)) continue;
    kinds |= 1U << c;
    ++controls;
  }
  const bool has_nul = (kinds & 1U) != 0;
  if (controls >= 8 && controls * 16 > head.size() && (has_nul || std::popcount(kinds) > 4)) {
    throw detail::input_error(name + " is not text: it holds binary data, or UTF-16 (convert that to UTF-8)");
  }
}

void refuse_markup(std::string_view text, const std::string& name) {
  refuse_any_of(markup_formats, text, name);
}

void refuse_array_store(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(path, ignored)) return;
  const auto has = [&](const char* name) {
    return std::filesystem::exists(std::filesystem::path(path) / name, ignored);
  };
  if (has(".zgroup") || has(".zarray") || has("zarr.json"))
    throw detail::input_error(detail::printable(path) +
                              " is a Zarr store (convert it to netCDF-4, as xarray's to_netcdf does)");
  if (has("md.idx") && has("md.0"))
    throw detail::input_error(detail::printable(path) + " is an ADIOS2 store (convert it to HDF5)");
}

}  // namespace fanin::io::text
