#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "io/copies.hpp"
#include "io/inputs.hpp"

namespace fanin::io {

/// Whether all hosts find the same files under a name.
enum class NameScope : std::uint8_t {
  shared,      ///< They do: there is one host, or the name is a URL or on a network file system.
  unproven,    ///< They do if they all turn out to see the same folders.
  node_local,  ///< Each host must look for itself.
};

/// A file as one host has it.
struct Sighting {
  std::size_t argument = 0;  ///< The name that led to it.
  InputFile file;
  FileIdentity identity;
};

/// Finds the files that the names of files, folders, globs, URLs and "-" stand for, in natural order. It
/// refuses to find a file twice, or more files than the budget has room for. For use inside `collectively`.
///
/// The search goes one level of folders at a time, so that ranks can share each level's calls of stat and
/// readdir.
class FileFinder {
 public:
  /// `scopes` has an entry for each name. Both must outlive the finder.
  FileFinder(detail::Runtime& runtime, std::span<const std::string> names, std::span<NameScope> scopes)
      : runtime_(runtime), names_(names), scopes_(scopes) {}

  /// The files of all names but the node-local ones. An unproven name becomes node-local if some host sees
  /// other folders under it. Collective.
  std::vector<Sighting> find_together();
  /// The files that this rank sees under the node-local names. Call it after `find_together`.
  std::vector<Sighting> find_alone();

  /// Whether natural order has differed from byte order in a folder or a glob that this rank listed.
  bool has_reordered() const { return has_reordered_; }

 private:
  struct Entry;
  using Emit = detail::FunctionRef<void(Entry)>;
  /// What a rank will keep for a list of files.
  struct Cost {
    std::uint64_t files = 0;
    std::uint64_t bytes = 0;

    void add(const Entry& entry);
  };

  /// Nothing if a name has become node-local.
  std::optional<std::vector<Sighting>> search(bool together);
  std::vector<std::size_t> own_share(std::span<const Entry> entries, bool together) const;
  std::vector<Entry> next_level(std::span<const Entry> entries, bool together);
  Cost total(Cost own, std::span<const Entry> entries, bool together) const;
  bool fits(const Cost& cost) const;
  [[noreturn]] void refuse_as_too_many(std::span<const Entry> entries, const Cost& least, bool together);
  bool hosts_agree_on(std::span<const Entry> entries);
  void remember(const Entry& entry);

  void look_at(const Entry& entry, Emit emit);
  void look_at_name(const Entry& entry, Emit emit);
  void look_at_path(Entry entry, Emit emit);
  void list_folder(const Entry& folder, Emit emit);
  Entry parent_of(const Entry& name);

  detail::Runtime& runtime_;
  std::span<const std::string> names_;
  std::span<NameScope> scopes_;
  bool has_reordered_ = false;
  Cost found_before_;  ///< By `find_together`.
  IdentityCache identities_;
  // The paths that were found, by their `Entry::place`, and by their inode and ctime.
  std::map<std::uint64_t, std::string> by_place_;
  std::map<std::pair<std::uint64_t, std::int64_t>, std::string> by_inode_;
  /// Those whose inodes have matched, by the device and the inode that this rank sees.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::string> by_own_identity_;
};

}  // namespace fanin::io
