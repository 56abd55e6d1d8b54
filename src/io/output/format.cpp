#include "io/output/format.hpp"

#include <filesystem>

#include "io/letter_case.hpp"

namespace fanin::io {
namespace {

// Each ending has a blank on both sides.
constexpr std::string_view tsv_endings = " .tsv .tab ";
constexpr std::string_view gzip_endings = " .gz .gzip .bgz ";
constexpr std::string_view zstd_endings = " .zst .zstd ";
constexpr std::string_view hdf5_endings = " .h5 .hdf5 .hdf .he5 ";
constexpr std::string_view netcdf_endings = " .nc .nc4 .netcdf ";
constexpr std::string_view parquet_endings = " .parquet .parq .pq .pqt ";
constexpr std::string_view other_binary_endings =
    " .gz .gzip .bgz .zst .zstd .bz2 .xz .lz4 .lzma .lz .br .snappy .z .zip .7z .rar .tar .tgz .tbz2 .txz"
    " .arrow .arrows .feather .ipc .orc .avro .lance .msgpack .bson .cbor"
    " .sqlite .sqlite3 .db .duckdb .dbf .xlsx .xlsm .xlsb .xls .ods .numbers .doc .docx .odt .pptx"
    " .nc3 .cdf .zarr .n5 .bp .grib .grib1 .grib2 .grb .grb2 .bufr .h4 .hdf4 .he4"
    " .h5ad .h5mu .h5part .h5md .loom .nxs .nwb .cgns .silo .root .fits .fit .fts .fz .asdf"
    " .npy .npz .pkl .pickle .joblib .pt .pth .safetensors .onnx .mat .jld .jld2 .rds .rda .rdata .fst"
    " .dta .sav .sas7bdat .xpt .bam .cram .bcf .bigwig .shp .gpkg .las .laz .nii .dcm .mrc"
    " .png .jpg .jpeg .gif .bmp .tif .tiff .webp .pdf .mp4 ";
constexpr std::string_view other_text_endings =
    " .json .jsonl .ndjson .geojson .ipynb .xml .html .htm .yaml .yml .toml .sql .tex .svg .eps .ps"
    " .ecsv .vot .votable .arff .mtx .vtk .vtu .vti .xdmf .xmf .kml .fasta .fastq .vcf ";

std::string ending_of(const std::string& path) {
  return in_lower_case(std::filesystem::path(output::without_end_slashes(path)).extension().string());
}

std::string stem_of(const std::string& path) {
  return std::filesystem::path(output::without_end_slashes(path)).stem();
}

bool is_among(const std::string& ending, std::string_view endings) {
  return ending.find(' ') == std::string::npos && endings.find(" " + ending + " ") != std::string_view::npos;
}

/// The ending before that of a compression, such as ".csv" in a.csv.gz.
std::string inner_ending_of(const std::string& path) {
  const bool compressed = output::compression_of(path) != output::Compression::none;
  return ending_of(compressed ? stem_of(path) : path);
}

Error other_format(const std::string& path) {
  return detail::usage_error("cannot write " + inner_ending_of(path) + " files: give " +
                             detail::printable(path) + " the ending .csv, .tsv, .h5, .nc or .parquet");
}

}  // namespace

Format format_of(const std::string& path) {
  const std::string ending = ending_of(path);
  if (output::compression_of(path) != output::Compression::none) {
    const std::string inner = inner_ending_of(path);
    if (is_among(inner, other_binary_endings) || is_among(inner, other_text_endings))
      throw other_format(path);
    const Format format = format_of(stem_of(path));
    if (!is_binary(format)) return format;
    throw detail::usage_error("only text can be written compressed: take " + ending + " off " +
                              detail::printable(path));
  }
  if (is_among(ending, tsv_endings)) return Format::tsv;
  if (is_among(ending, hdf5_endings)) return Format::hdf5;
  if (is_among(ending, netcdf_endings)) return Format::netcdf;
  if (is_among(ending, parquet_endings)) return Format::parquet;
  if (is_among(ending, other_binary_endings) || is_among(ending, other_text_endings))
    throw other_format(path);
  return Format::csv;
}

std::string output::without_end_slashes(std::string path) {
  path.erase(path.find_last_not_of('/') + 1);
  return path;
}

std::string output::part_ending(const OutputSpec& spec) {
  const Compression compression = compression_of(spec.path);
  const std::string packed = compression == Compression::gzip   ? ".gz"
                             : compression == Compression::zstd ? ".zst"
                                                                : "";
  switch (spec.format) {
    case Format::csv: return ".csv" + packed;
    case Format::tsv: return ".tsv" + packed;
    case Format::hdf5: return ".h5";
    case Format::netcdf: return ".nc";
    case Format::parquet: return ".parquet";
    case Format::lines: {
      const std::string inner = inner_ending_of(spec.path);
      const bool is_text =
          inner == ".csv" || is_among(inner, tsv_endings) || is_among(inner, other_text_endings);
      return (is_text ? inner : ".txt") + packed;
    }
    default: throw detail::usage_error(detail::setting("pretty") + " makes one text, not a folder of parts");
  }
}

output::Compression output::compression_of(const std::string& path) {
  const std::string ending = ending_of(path);
  if (is_among(ending, gzip_endings)) return Compression::gzip;
  return is_among(ending, zstd_endings) ? Compression::zstd : Compression::none;
}

std::string output::name_of(Format binary) {
  return binary == Format::hdf5 ? "HDF5" : binary == Format::netcdf ? "netCDF" : "Parquet";
}

void output::refuse_misleading_ending(const OutputSpec& spec) {
  if (is_binary(spec.format)) return;
  if (spec.format == Format::pretty && compression_of(spec.path) != Compression::none)
    throw detail::usage_error(detail::setting("pretty") + " makes text for people, which is not compressed");
  // Lines are the caller's own text, which may well be JSON.
  if (spec.format == Format::lines && is_among(inner_ending_of(spec.path), other_text_endings)) return;
  if (const Format named = format_of(spec.path); is_binary(named)) {
    throw detail::usage_error("cannot write text to " + detail::printable(spec.path) +
                              ", whose ending names " + output::name_of(named));
  }
}

}  // namespace fanin::io
