#include <curl/curl.h>

#include <array>
#include <memory>

#include "base/clock.h"
#include "base/text.h"
#include "node/localizer/copying.h"
#include "node/localizer/sources.h"
#include "web/relay_mark.h"

namespace heddle::node::localizer {
namespace {

constexpr long kPatienceSeconds = 60;
constexpr Duration kTimerSlack{10};
constexpr long kMostRedirects = 20;
constexpr long kHttpOk = 200;
constexpr std::size_t kMostRefusalBytes = 300;

// In a Hadoop path, '%', '?' and '#' are plain letters.
std::string escaped_url(const hdfs::Url& source) {
  std::string url = fmt::format("{}://{}", source.scheme, source.authority);
  for (const Path& part : Path(source.path).relative_path()) {
    const std::unique_ptr<char, void (*)(void*)> escaped(curl_easy_escape(nullptr, part.c_str(), 0),
                                                         curl_free);
    url += fmt::format("/{}", escaped.get());
  }
  return url;
}

class Transfer {
 public:
  Transfer(const Order& order, UniqueFd file, Budget& budget)
      : order_(order), file_(std::move(file)), budget_(budget) {}

  Result<> run() {
    if (!curl_ || !headers_) {
      return fail("cannot set up libcurl");
    }
    configure(curl_.get());
    const Instant deadline = steady_now() + order_.rules.http_timeout;
    const CURLcode code = curl_easy_perform(curl_.get());
    HEDDLE_TRY(verdict_);
    if (code == CURLE_OPERATION_TIMEDOUT && steady_now() + kTimerSlack >= deadline) {
      return fail("it takes longer than the {} that {} allows", describe(order_.rules.http_timeout),
                  kHttpTimeoutKey);
    }
    if (code != CURLE_OK) {
      return fail("{}", printable(cause_[0] != '\0' ? cause_.data() : curl_easy_strerror(code)));
    }
    return check_answer({});
  }

 private:
  void configure(CURL* curl) {
    curl_easy_setopt(curl, CURLOPT_URL, escaped_url(order_.source).c_str());
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers_.get());
    curl_easy_setopt(curl, CURLOPT_USERAGENT, kProgramName);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, kMostRedirects);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR,
                     order_.source.scheme == "https" ? "https" : "http,https");
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kPatienceSeconds);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, kPatienceSeconds);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS,
                     static_cast<long>(order_.rules.http_timeout.count()));
    curl_easy_setopt(curl, CURLOPT_FILETIME, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause_.data());
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, &Transfer::on_bytes);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, this);
    if (const std::string& file = order_.rules.authorities_file; !file.empty()) {
      curl_easy_setopt(curl, CURLOPT_CAINFO, file.c_str());
      curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
    }
  }

  static std::size_t on_bytes(char* bytes, std::size_t /*one*/, std::size_t count, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    transfer.verdict_ = transfer.take({bytes, count});
    return transfer.verdict_ ? count : CURL_WRITEFUNC_ERROR;
  }

  Result<> take(std::string_view bytes) {
    HEDDLE_TRY(check_answer(bytes));
    HEDDLE_TRY(budget_.spend_bytes(std::ssize(bytes)));
    return append(file_, bytes);
  }

  // To Hadoop, whatever comes over HTTP has the time zero, so that is what its clients submit.
  [[nodiscard]] Result<> check_answer(std::string_view body) const {
    long status = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
    if (status != kHttpOk) {
      return fail("the server answers {} {}", status,
                  printable(trim(body.substr(0, kMostRefusalBytes))));
    }
    if (order_.modified == Timestamp()) {
      return {};
    }
    curl_off_t seconds = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_FILETIME_T, &seconds);
    const Timestamp modified(std::chrono::seconds(std::max<curl_off_t>(seconds, 0)));
    // Last-Modified has no milliseconds.
    return check_unchanged(modified + order_.modified.time_since_epoch() % 1000, order_);
  }

  const Order& order_;
  UniqueFd file_;
  Budget& budget_;
  Result<> verdict_;
  std::array<char, CURL_ERROR_SIZE> cause_{};
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{
      curl_slist_append(nullptr, fmt::format("{}: 1", web::kRelayMark).c_str()),
      curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> curl_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace

// It gives no name or password, so whatever it gets is public.
Result<> fetch_over_http(const Order& order, Budget& budget) {
  HEDDLE_TRY(budget.spend_entries(1));
  return Transfer(order, HEDDLE_TRY(create_file(name_of(order.source))), budget).run();
}

}  // namespace heddle::node::localizer
