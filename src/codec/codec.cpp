#include "fanin/detail/codec/codec.hpp"

#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <sstream>

#include "fanin/error.hpp"

namespace fanin::detail {
namespace {
constexpr unsigned archive_flags = boost::archive::no_header | boost::archive::no_codecvt;
}

void ByteReader::fail() {
  throw Error("a value does not read back: its serialize function must load exactly what it saves");
}

void save_tracked(ByteBuffer& out, FunctionRef<void(boost::archive::binary_oarchive&)> save) {
  std::stringbuf bytes;
  boost::archive::binary_oarchive archive(bytes, archive_flags);
  save(archive);
  encode(out, bytes.str());
}

void load_tracked(ByteReader& in, FunctionRef<void(boost::archive::binary_iarchive&)> load) {
  std::stringbuf bytes(decoded<std::string>(in));
  boost::archive::binary_iarchive archive(bytes, archive_flags);
  load(archive);
}

}  // namespace fanin::detail
