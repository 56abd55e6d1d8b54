#include "io/webhdfs/client.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <random>
#include <thread>

#include "base/limits.hpp"
#include "base/urls.hpp"
#include "fanin/error.hpp"

namespace fanin::io::webhdfs {
namespace {

/// One request times out early, to leave time for retries.
constexpr int silences_in_timeout = 3;

Seconds configured_timeout() {
  const std::string text = detail::environment("FANIN_HDFS_TIMEOUT").value_or("60");
  char* end = nullptr;
  const double seconds = std::strtod(text.c_str(), &end);
  if (*end != 0 || !(seconds > 0))
    throw detail::usage_error("FANIN_HDFS_TIMEOUT must be a number of seconds, not " +
                              detail::in_quotes(text));
  return Seconds(seconds);
}

/// Hadoop returns 403 for most of its exceptions, whether they are transient or permanent.
Failure::Kind kind_of_refusal(long status, const std::string& exception, bool has_text) {
  if (exception == "StandbyException") return Failure::Kind::unavailable;
  if (status == 404 && (!exception.empty() || !has_text)) return Failure::Kind::absent;
  if (status == 408 || status == 429 || (status >= 500 && status != 501)) return Failure::Kind::passing;
  const std::array passing{"IOException",           "RetriableException", "SafeModeException",
                           "BlockMissingException", "ConnectException",   "SocketTimeoutException",
                           "EOFException"};
  return status == 403 && std::ranges::count(passing, exception) != 0 ? Failure::Kind::passing
                                                                      : Failure::Kind::lasting;
}

Failure refusal_in(Download& answer, const Address& address) {
  std::string text = answer.read_text(64 << 10);
  std::string exception;
  try {
    const nlohmann::json remote = nlohmann::json::parse(text).at("RemoteException");
    exception = remote.at("exception");
    const auto message = remote.find("message");
    text = message != remote.end() && message->is_string() ? message->get<std::string>() : "";
  } catch (const nlohmann::json::exception&) {
    if (text.find('<') != std::string::npos) text = "a web page";
  }
  const long status = answer.status();
  const Failure::Kind kind = kind_of_refusal(status, exception, !text.empty());
  constexpr std::size_t shown_bytes = 400;
  text = address.without_secrets(text.substr(0, text.find("\n\tat ")))
             .substr(0, shown_bytes);  // Java's stack follows.
  const char* advice = status == 401
                           ? " (on a cluster with Kerberos, put a delegation token in FANIN_HDFS_TOKEN)"
                       : exception == "StandbyException" ? " (name the active name node)"
                                                         : "";
  return {fmt::format("{} answers {}{}{}{}", answer.server(),
                      exception.empty() ? fmt::format("HTTP {}", status) : exception,
                      text.empty() ? "" : ": ", text, advice),
          kind, status};
}

}  // namespace

Client::Client(Address address, Heartbeat heartbeat, bool is_known)
    : address_(std::move(address)),
      heartbeat_(std::move(heartbeat)),
      timeout_(configured_timeout()),
      is_known_(is_known) {}

std::unique_ptr<Download> Client::get(const std::string& path, const std::string& operation) {
  constexpr int most_redirects = 5;
  std::string url = address_.request_for(path, operation);
  data_node_.clear();
  for (int redirects = 0; redirects <= most_redirects; ++redirects) {
    heartbeat_();
    auto answer = std::make_unique<Download>(url, timeout_ / silences_in_timeout, heartbeat_);
    if (answer->status() == 200) return is_known_ = true, std::move(answer);
    if (answer->status() / 100 != 3) throw refusal_in(*answer, address_);

    answer->read_text(64 << 10);  // The connection can then be used again.
    const std::string location = answer->location();
    const std::string scheme = detail::url_scheme(location);
    if (scheme != "https" && (scheme != "http" || detail::url_scheme(url) == "https")) {
      throw Failure(
          answer->server() +
              (scheme == "http"
                   ? " redirects from https to http, where credentials and data could be read by others"
                   : " redirects to what is no web address"),
          Failure::Kind::lasting);
    }
    url = location;
    data_node_ = server_of(url);
  }
  throw Failure(address_.server + " redirects without end", Failure::Kind::lasting);
}

void Client::patiently(const std::string& path, detail::FunctionRef<void()> attempt) {
  constexpr Seconds timeout_of_unknown_server{2};
  constexpr Seconds longest_pause{4};
  const Clock::time_point start = Clock::now();
  for (Seconds pause{0.05};; pause = std::min(2 * pause, longest_pause)) {
    try {
      return attempt();
    } catch (const Failure& failure) {
      const bool lasts = failure.kind == Failure::Kind::lasting || failure.kind == Failure::Kind::absent;
      const bool is_doubtful = failure.kind == Failure::Kind::unavailable && !is_known_;
      const Seconds waited = Clock::now() - start;
      const Seconds left = (is_doubtful ? std::min(timeout_, timeout_of_unknown_server) : timeout_) - waited;
      if (lasts || left <= Seconds::zero()) {
        const std::string tried =
            lasts || is_doubtful
                ? ""
                : fmt::format("; gave up after {:.0f} s (see FANIN_HDFS_TIMEOUT)", waited.count());
        throw Error(detail::printable(fmt::format("cannot read {}: {}{}", address_.name_of(path),
                                                  address_.without_secrets(failure.what()), tried)));
      }
      // Add jitter, so that ranks that failed together do not retry together.
      std::random_device chance;
      sleep(std::min(left, pause * std::uniform_real_distribution(0.5, 1.0)(chance)));
    }
  }
}

void Client::sleep(Seconds time) const {
  for (const auto end = Clock::now() + time; Clock::now() < end; heartbeat_())
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

}  // namespace fanin::io::webhdfs
