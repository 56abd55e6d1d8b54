#pragma once

// Stateless archives for users' Boost.Serialization functions. Included by codec.hpp.
//
// Boost's binary archives take about a microsecond to construct, and carry state from one object to the next,
// whereas each of our records must be decodable alone. Only pointer members, which need Boost's object
// tracking, go through a real binary archive, one for each member.

#include <boost/archive/basic_archive.hpp>
#include <boost/mpl/bool.hpp>
#include <boost/serialization/array_wrapper.hpp>
#include <boost/serialization/library_version_type.hpp>
#include <boost/serialization/nvp.hpp>
#include <boost/serialization/version.hpp>
#include <memory>

#include "fanin/detail/base/function_ref.hpp"
#include "fanin/detail/base/hash.hpp"
#include "fanin/detail/codec/stream.hpp"
#include "fanin/detail/codec/traits.hpp"

namespace boost::archive {
class binary_oarchive;
class binary_iarchive;
}  // namespace boost::archive

namespace fanin::detail {

void save_tracked(ByteBuffer& out, FunctionRef<void(boost::archive::binary_oarchive&)> save);
void load_tracked(ByteReader& in, FunctionRef<void(boost::archive::binary_iarchive&)> load);

template <class T>
concept Tracked = std::is_pointer_v<T> || requires(T& pointer) {
  typename T::element_type;
  pointer.reset();
};

/// A stand-in for a stream. With it, an archive sums the heap memory of the members that it visits.
struct HeapCount {
  std::size_t bytes = 0;
  void append(std::string_view more) { bytes += more.size(); }
};
template <class T>
std::size_t heap_bytes(const T& value);

/// Likewise, but the archive hashes the members.
struct ValueHash {
  std::uint64_t hash = 0;
  void append(std::string_view more) { hash = hash_words(hash, hash_bytes(more)); }
};
template <class T>
std::uint64_t value_hash(const T& value);

template <class Stream>
class Archive {
  static constexpr bool saving = !std::same_as<Stream, ByteReader>;

 public:
  using is_saving = boost::mpl::bool_<saving>;
  using is_loading = boost::mpl::bool_<!saving>;

  explicit Archive(Stream& stream) : stream_(stream) {}

  template <class T>
  Archive& operator&(T&& value) {
    // As in Boost, one `serialize` function both saves and loads, and wrappers arrive as const temporaries.
    transfer(const_cast<std::remove_cvref_t<T>&>(value));
    return *this;
  }
  template <class T>
    requires saving
  Archive& operator<<(T&& value) {
    return *this & value;
  }
  template <class T>
    requires(!saving)
  Archive& operator>>(T&& value) {
    return *this & value;
  }

  void save_binary(const void* bytes, std::size_t size) {
    stream_.append({static_cast<const char*>(bytes), size});
  }
  void load_binary(void* bytes, std::size_t size) {
    std::copy_n(stream_.take(size), size, static_cast<char*>(bytes));
  }

  // The rest of Boost's Archive concept, which concerns tracked objects.
  template <class T>
  void register_type(const T* /*type*/ = nullptr) {}
  void reset_object_address(const void* /*now*/, const void* /*before*/) {}
  void delete_created_pointers() {}
  auto get_library_version() const { return boost::archive::BOOST_ARCHIVE_VERSION(); }

 private:
  template <class T>
  void transfer(T& value) {
    if constexpr (is_instance<T, boost::serialization::nvp>) {
      *this& value.value();
    } else if constexpr (is_instance<T, boost::serialization::array_wrapper>) {
      for (std::size_t i = 0; i < value.count(); ++i) *this& value.address()[i];
    } else if constexpr (std::is_array_v<T>) {
      for (auto& item : value) *this& item;
    } else if constexpr (std::same_as<Stream, HeapCount> && Tracked<T>) {
      stream_.bytes += value ? sizeof *value : 0;  // Not followed further: pointers may form cycles.
    } else if constexpr (std::same_as<Stream, HeapCount> &&
                         (RawBytes<T> || (Standard<T> && !OwnSerialize<T>))) {
      stream_.bytes += sizeof value + heap_bytes(value);
    } else if constexpr (std::same_as<Stream, ValueHash> &&
                         (Tracked<T> || RawBytes<T> || (Standard<T> && !OwnSerialize<T>))) {
      stream_.hash = hash_words(stream_.hash, value_hash(value));
    } else if constexpr (Tracked<T>) {
      const auto through = [&](auto& archive) {
        static_assert(
            requires { sizeof archive; },
            "fanin: to serialize a pointer member, include <boost/archive/binary_oarchive.hpp> and "
            "<boost/archive/binary_iarchive.hpp>");
        archive& value;
      };
      if constexpr (saving) {
        save_tracked(stream_, through);
      } else {
        load_tracked(stream_, through);
      }
    } else if constexpr (RawBytes<T>) {
      if constexpr (saving) {
        encode(stream_, value);
      } else {
        decode(stream_, value);
      }
    } else if constexpr (Standard<T> && !OwnSerialize<T>) {
      const auto member = [this](auto& item) { *this& item; };
      if constexpr (saving) {
        encode_members(stream_, value, member);
      } else {
        decode_members(stream_, value, member);
      }
    } else {
      boost::serialization::serialize_adl(*this, value, boost::serialization::version<T>::value);
    }
  }

  Stream& stream_;
};

using SavingArchive = Archive<ByteBuffer>;
using LoadingArchive = Archive<ByteReader>;

}  // namespace fanin::detail
