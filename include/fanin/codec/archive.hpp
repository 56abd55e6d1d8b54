#pragma once

// Archives for users' Boost.Serialization functions. A part of codec.hpp.
//
// Boost's own binary archives take about a microsecond to set up, and carry state from one object to the
// next, while our records must stand alone. These two have no state. Only members that need Boost's object
// tracking (pointers) go through a real binary archive, one for each such member.

#include <boost/archive/basic_archive.hpp>
#include <boost/mpl/bool.hpp>
#include <boost/serialization/array_wrapper.hpp>
#include <boost/serialization/library_version_type.hpp>
#include <boost/serialization/nvp.hpp>
#include <boost/serialization/version.hpp>
#include <memory>

#include "fanin/base/function_ref.hpp"
#include "fanin/codec/stream.hpp"
#include "fanin/codec/traits.hpp"

namespace boost::archive {
class binary_oarchive;
class binary_iarchive;
}  // namespace boost::archive

namespace fanin::detail {

void save_tracked(ByteBuffer& out, FunctionRef<void(boost::archive::binary_oarchive&)> save);
void load_tracked(ByteReader& in, FunctionRef<void(boost::archive::binary_iarchive&)> load);

template <class T>
concept Tracked = std::is_pointer_v<T> || requires(T& pointer) { typename T::element_type; pointer.reset(); };

template <bool Saving>
class Archive {
 public:
  using is_saving = boost::mpl::bool_<Saving>;
  using is_loading = boost::mpl::bool_<!Saving>;
  using Stream = std::conditional_t<Saving, ByteBuffer, ByteReader>;

  explicit Archive(Stream& stream) : stream_(stream) {}

  template <class T>
  Archive& operator&(T&& value) {
    // As in Boost, one `serialize` function serves both ways, and wrappers come as constant temporaries.
    transfer(const_cast<std::remove_cvref_t<T>&>(value));
    return *this;
  }
  template <class T>
    requires Saving
  Archive& operator<<(T&& value) {
    return *this & value;
  }
  template <class T>
    requires(!Saving)
  Archive& operator>>(T&& value) {
    return *this & value;
  }

  void save_binary(const void* bytes, std::size_t size) { stream_.append({static_cast<const char*>(bytes), size}); }
  void load_binary(void* bytes, std::size_t size) { std::copy_n(stream_.take(size), size, static_cast<char*>(bytes)); }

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
      *this & value.value();
    } else if constexpr (is_instance<T, boost::serialization::array_wrapper>) {
      for (std::size_t i = 0; i < value.count(); ++i) *this & value.address()[i];
    } else if constexpr (std::is_array_v<T>) {
      for (auto& item : value) *this & item;
    } else if constexpr (Tracked<T>) {
      const auto through = [&](auto& archive) {
        static_assert(requires { sizeof archive; }, "fanin: to serialize a pointer member, include <boost/archive/binary_oarchive.hpp> and <boost/archive/binary_iarchive.hpp>");
        archive & value;
      };
      if constexpr (Saving) {
        save_tracked(stream_, through);
      } else {
        load_tracked(stream_, through);
      }
    } else if constexpr (RawBytes<T>) {
      if constexpr (Saving) {
        encode(stream_, value);
      } else {
        decode(stream_, value);
      }
    } else if constexpr (Standard<T> && !OwnSerialize<T>) {
      const auto member = [this](auto& item) { *this & item; };
      if constexpr (Saving) {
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

using SavingArchive = Archive<true>;
using LoadingArchive = Archive<false>;

}  // namespace fanin::detail
