#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "io/input_reader.hpp"
#include "io/inputs.hpp"

namespace fanin::io {

/// Finds the files behind names, as this process sees them. It refuses to find a file twice.
class FileFinder {
 public:
  FileFinder(const detail::Budget& budget, Heartbeat heartbeat)
      : budget_(budget), heartbeat_(std::move(heartbeat)) {}

  /// The files that a file's name, a folder, a glob or "-" stands for; none if nothing is there. A URL at
  /// which nothing is found is refused.
  std::vector<InputFile> find(const std::string& name);
  /// Refuses the job if it has too many files for the budget. `find` then has only counted the later ones.
  void require_room() const;
  /// Whether natural order has differed from byte order in a folder or a glob.
  bool has_reordered() const { return has_reordered_; }

 private:
  void add(const std::string& path, bool in_folder);
  void add_folder(const std::string& path);
  void add_remote(InputFile file, std::uint64_t blocks);
  bool has_room_for(const std::string& path, std::uint64_t more_bytes);
  void remember(std::pair<std::uint64_t, std::uint64_t> identity, const std::string& path);

  detail::Budget budget_;
  Heartbeat heartbeat_;
  bool has_reordered_ = false;
  std::uint64_t files_ = 0;
  std::uint64_t listed_bytes_ = 0;  ///< What a rank will keep for them.
  std::vector<InputFile> found_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::string> seen_;  ///< By device and inode.
};

/// In natural order.
std::vector<std::string> glob_matches(const std::string& pattern);

/// Whether an entry of a folder is read with it. Throws if it shows the folder to be of a format that is not.
bool is_data_in_folder(const std::string& folder, std::string_view name);

/// `name` is printable.
Error holds_no_files(const std::string& name);
/// Why `find` found nothing.
Error nothing_found(const std::string& name);

/// Whether each host may have files of its own under `name`: it is no stream, and on no network file system.
bool may_be_node_local(const std::string& name);

}  // namespace fanin::io
