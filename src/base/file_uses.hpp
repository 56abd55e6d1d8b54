#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fanin::detail {

enum class FileRole : std::uint8_t { input, result, bad_rows, checkpoint, metrics };

/// The files that a context reads and writes, kept so that no output replaces an input or another output.
///
/// A file keeps the role in which the context first used it, and only an output of that role may replace it.
/// So a result may be read back and saved again, but an input is never written. Files are compared by device
/// and inode, which sees through links. Rank 0 keeps the record, because it alone replaces files.
class FileUses {
 public:
  /// An output that is yet to be written.
  struct Claim {
    std::filesystem::path path;
    FileRole role;
    bool appends;    ///< It is a redirected stream, so it replaces nothing.
    bool is_folder;  ///< It replaces all files in it.
  };

  /// Throws if an output is about to replace one of the files. `inodes` may hold that of each path, or 0 for
  /// a symbolic link. They save a look at most files when an output exists.
  void note_read(std::span<const std::string> paths, FileRole role = FileRole::input,
                 std::span<const std::uint64_t> inodes = {});

  /// Throws if the file has another role, or another output has claimed it. The claim lasts as long as the
  /// returned pointer. One for metrics lasts as long as the context, whose last output they are.
  [[nodiscard]] std::shared_ptr<const Claim> claim(const Claim& wanted);
  void note_written(const std::filesystem::path& path, FileRole role);

  /// Whether this is the first call for that folder.
  bool is_new_folder(const std::filesystem::path& folder);

  /// Release 0.1.0 would have read the inputs in another order, or with other values.
  bool reading_is_revised = false;
  /// It would have kept a compressed file whole, so the numbers of its partitions mean something else.
  bool cuts_are_revised = false;

 private:
  using Identity = std::pair<std::uint64_t, std::uint64_t>;
  struct Use {
    std::string path;
    FileRole role;
  };

  struct Reading {
    FileRole role;
    std::uint64_t inode;  ///< 0 if the path may lead anywhere.
  };

  static std::optional<Identity> identity_of(const std::filesystem::path& path);
  std::optional<Use> use_of(const Identity& file) const;
  void refuse_other_role(const Claim& claim);
  void refuse_other_roles_within(const Claim& folder, const Identity& identity) const;

  std::map<Identity, Use> uses_;
  /// Files that were read. One is looked up only if an output exists that may be the same file.
  std::map<std::string, Reading> unidentified_;
  std::vector<std::weak_ptr<const Claim>> claims_;
  std::shared_ptr<const Claim> metrics_claim_;
  std::set<std::filesystem::path> folders_;
};

}  // namespace fanin::detail
