#include "io/webhdfs/download.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/limits.hpp"
#include "fanin/error.hpp"

namespace fanin::io::webhdfs {
namespace {

using CurlText = std::unique_ptr<char, void (*)(void*)>;

Failure::Kind kind_of(CURLcode code) {
  switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
    case CURLE_OUT_OF_MEMORY: return Failure::Kind::lasting;
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR: return Failure::Kind::unavailable;
    default: return Failure::Kind::passing;
  }
}

}  // namespace

std::string server_of(const std::string& url) {
  std::string_view rest = std::string_view(url).substr(url.find("//") + 2);
  rest = rest.substr(0, rest.find_first_of("/?#"));
  return std::string(rest.substr(rest.rfind('@') + 1));
}

std::string escaped(std::string_view text) {
  if (text.empty()) return {};
  const CurlText result(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  if (!result) throw std::bad_alloc();
  return result.get();
}

std::string unescaped(std::string_view text) {
  if (text.empty()) return {};
  const CurlText result(curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), nullptr),
                        curl_free);
  if (!result) throw std::bad_alloc();
  return result.get();
}

struct Download::Pool {
  static std::shared_ptr<Pool> of_this_thread() {
    static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (started != CURLE_OK) throw Error(std::string("cannot start libcurl: ") + curl_easy_strerror(started));
    thread_local const auto pool = std::make_shared<Pool>();
    return pool;
  }

  /// Advances all transfers as far as possible without blocking.
  void advance() const {
    int count = 0;
    if (const CURLMcode code = curl_multi_perform(transfers.get(), &count); code != CURLM_OK)
      throw Error(std::string("libcurl has failed: ") + curl_multi_strerror(code));
    while (const CURLMsg* message = curl_multi_info_read(transfers.get(), &count)) {
      char* download = nullptr;
      curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &download);
      reinterpret_cast<Download*>(download)->result_ = message->data.result;
    }
  }

  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> transfers{curl_multi_init(), curl_multi_cleanup};
};

void Download::Ending::operator()(CURL* transfer) const {
  curl_multi_remove_handle(pool->transfers.get(), transfer);
  curl_easy_cleanup(transfer);
}

Download::Download(const std::string& url, Seconds longest_silence, const Heartbeat& heartbeat)
    : server_(server_of(url)),
      longest_silence_(longest_silence),
      heartbeat_(heartbeat),
      transfer_(nullptr, Ending{Pool::of_this_thread()}) {
  transfer_.reset(curl_easy_init());
  CURL* transfer = transfer_.get();
  if (transfer == nullptr) throw std::bad_alloc();
  curl_easy_setopt(transfer, CURLOPT_URL, url.c_str());
  // A cluster's http_proxy leads to the internet, and would see the token.
  curl_easy_setopt(transfer, CURLOPT_PROXY, "");
  // HTTP/2 would buffer the body of a paused transfer.
  curl_easy_setopt(transfer, CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  curl_easy_setopt(transfer, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(transfer, CURLOPT_BUFFERSIZE, 128L << 10);
  curl_easy_setopt(transfer, CURLOPT_USERAGENT, "fanin/" FANIN_VERSION);
  curl_easy_setopt(transfer, CURLOPT_ERRORBUFFER, error_text_.data());
  curl_easy_setopt(transfer, CURLOPT_PRIVATE, this);
  curl_easy_setopt(transfer, CURLOPT_WRITEDATA, this);
  curl_easy_setopt(transfer, CURLOPT_WRITEFUNCTION, &receive);
  for (const char* variable : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
    if (const auto file = detail::environment(variable))
      curl_easy_setopt(transfer, CURLOPT_CAINFO, file->c_str());
  }
  if (curl_multi_add_handle(transfer_.get_deleter().pool->transfers.get(), transfer) != CURLM_OK)
    throw std::bad_alloc();
  wait();
  if (surplus_.empty() && result_ != CURLE_OK) throw failure();
}

long Download::status() const {
  long status = 0;
  curl_easy_getinfo(transfer_.get(), CURLINFO_RESPONSE_CODE, &status);
  return status;
}

std::string Download::location() const {
  const char* url = nullptr;
  curl_easy_getinfo(transfer_.get(), CURLINFO_REDIRECT_URL, &url);
  return url != nullptr ? url : "";
}

std::optional<std::uint64_t> Download::stated_length() const {
  curl_off_t length = -1;
  curl_easy_getinfo(transfer_.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
  return length >= 0 ? std::optional<std::uint64_t>(length) : std::nullopt;
}

std::size_t Download::receive(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
  Download& download = *static_cast<Download*>(self);
  if (!download.surplus_.empty()) return CURL_WRITEFUNC_PAUSE;
  const std::size_t taken = std::min(size, download.room_.size());
  std::copy_n(bytes, taken, download.room_.data());
  download.room_ = download.room_.subspan(taken);
  download.surplus_.assign(bytes + taken, size - taken);
  return size;
}

/// Until the transfer has ended, or more has arrived than there is room for.
void Download::wait() {
  constexpr int heartbeat_ms = 50;
  const Pool& pool = *transfer_.get_deleter().pool;
  for (Clock::time_point heard = Clock::now();;) {
    const std::size_t room = room_.size();
    pool.advance();
    if (result_ || !surplus_.empty()) return;
    if (room_.size() != room) heard = Clock::now();
    if (Clock::now() - heard > longest_silence_) {
      *fmt::format_to_n(error_text_.data(), error_text_.size() - 1, "silent for {:.3g} s",
                        longest_silence_.count())
           .out = 0;
      result_ = CURLE_OPERATION_TIMEDOUT;
      return;
    }
    curl_multi_poll(pool.transfers.get(), nullptr, 0, heartbeat_ms, nullptr);
    const std::span<char> kept = std::exchange(room_, {});  // The caller's buffer is gone if this throws.
    heartbeat_();
    room_ = kept;
  }
}

std::size_t Download::read(char* into, std::size_t size) {
  std::size_t count = surplus_.copy(into, size);
  surplus_.erase(0, count);
  if (count < size && !result_) {
    room_ = {into + count, size - count};
    if (const CURLcode code = curl_easy_pause(transfer_.get(), CURLPAUSE_CONT); code != CURLE_OK)
      result_ = code;
    wait();
    count = size - std::exchange(room_, {}).size();
  }
  if (count == 0 && result_ != CURLE_OK) throw failure();
  return count;
}

std::string Download::read_text(std::size_t limit) {
  std::string text;
  std::array<char, 16 << 10> piece{};
  while (text.size() < limit) {
    const std::size_t count = read(piece.data(), std::min(piece.size(), limit - text.size()));
    if (count == 0) break;
    text.append(piece.data(), count);
  }
  return text;
}

Failure Download::failure() const {
  const CURLcode code = result_.value_or(CURLE_OK);
  const char* advice =
      code == CURLE_PEER_FAILED_VERIFICATION
          ? " (if the cluster has its own certificate authority, name its file in SSL_CERT_FILE)"
          : "";
  return {fmt::format("{}: {}{}", server_,
                      error_text_[0] != 0 ? error_text_.data() : curl_easy_strerror(code), advice),
          kind_of(code)};
}

}  // namespace fanin::io::webhdfs
