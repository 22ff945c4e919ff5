#include "hdfs/writer.h"

#include <algorithm>
#include <mutex>
#include <thread>

#include "base/clock.h"
#include "base/sleep.h"
#include "hdfs/methods.h"
#include "hdfs/pipeline.h"

namespace heddle::hdfs {
namespace {

// Create, overwrite, and replicate even in an erasure-coded folder.
constexpr std::uint32_t kCreateFlags = 1 | 2 | 128;
constexpr std::uint32_t kPacketDataBytes = 64 << 10;
constexpr std::uint32_t kMostChunkBytes = 1 << 20;

// Others may take a file over once its lease is a minute old.
constexpr Duration kLongestBeat = std::chrono::seconds(20);

class BlockwiseWriter : public Writer {
 public:
  explicit BlockwiseWriter(OpenFile file)
      : file_(std::move(file)),
        lease_keeper_([this](const std::stop_token& stop) { keep_lease(stop); }),
        pipeline_keeper_([this](const std::stop_token& stop) { keep_pipeline(stop); }) {}

  FileResult<> write(std::string_view bytes) override {
    const std::scoped_lock lock(mutex_);
    if (is_closed_) {
      return fail("{} is closed", file_.path);
    }
    return state_ ? note(append(bytes)) : state_;
  }

  FileResult<> close() override {
    const std::scoped_lock lock(mutex_);
    if (!std::exchange(is_closed_, true) && state_) {
      std::ignore = note(complete());
    }
    lease_keeper_.request_stop();
    return state_;
  }

 private:
  FileResult<> note(const FileResult<>& step) {
    if (!step) {
      pipeline_.reset();
      state_ = fail_as(step.error().kind, "cannot write {}: {}", file_.path, step.error().message);
    }
    return state_;
  }

  [[nodiscard]] std::int64_t room_in_block() const {
    return file_.block_bytes - (pipeline_ ? pipeline_->size() : 0);
  }

  // A full packet goes only when more follows, so that the last of a file is known as such.
  FileResult<> append(std::string_view bytes) {
    const std::int64_t chunk = file_.checksum.chunk_bytes;
    const std::int64_t packet_bytes = std::max<std::int64_t>(kPacketDataBytes / chunk, 1) * chunk;
    while (!bytes.empty()) {
      const auto full = static_cast<std::size_t>(std::min(packet_bytes, room_in_block()));
      if (pending_.size() == full) {
        HEDDLE_TRY(flush(std::cmp_equal(full, room_in_block())));
        continue;
      }
      const std::string_view part = bytes.substr(0, full - pending_.size());
      pending_ += part;
      bytes.remove_prefix(part.size());
    }
    return {};
  }

  FileResult<> flush(bool ends_block) {
    if (!pipeline_) {
      pipeline_ = HEDDLE_TRY(Pipeline::open(file_, last_block_));
    }
    if (ends_block) {
      last_block_ = HEDDLE_TRY(pipeline_->finish(pending_));
      pipeline_.reset();
    } else {
      HEDDLE_TRY(pipeline_->send(pending_));
    }
    pending_.clear();
    return {};
  }

  // The name node agrees once the data nodes have told it of their replicas.
  FileResult<> complete() {
    if (!pending_.empty()) {
      HEDDLE_TRY(flush(true));
    }
    Session& session = *file_.session;
    wire::CompleteRequest request;
    request.set_src(file_.path);
    request.set_file_id(file_.id);
    request.set_client_name(session.client_name());
    if (last_block_) {
      *request.mutable_last() = *last_block_;
    }
    const Instant deadline = steady_now() + session.settings().call_timeout;
    for (Duration wait(2); !HEDDLE_TRY(session.call(method::kComplete, request)).result();) {
      if (steady_now() > deadline) {
        return fail("too few data nodes have reported its last block within {}",
                    describe(session.settings().call_timeout));
      }
      sleep_for(wait, session.stop());
      wait = std::min<Duration>(wait * 2, std::chrono::seconds(2));
    }
    return {};
  }

  // Between two signs of life.
  [[nodiscard]] Duration beat() const {
    return std::clamp(file_.session->settings().data_timeout / 3, Duration(1), kLongestBeat);
  }

  // A lease that is lost shows at the next block, or at close().
  void keep_lease(const std::stop_token& stop) const {
    wire::RenewLeaseRequest request;
    request.set_client_name(file_.session->client_name());
    while (sleep_for(beat(), stop)) {
      std::ignore = file_.session->call(method::kRenewLease, request, stop);
    }
  }

  void keep_pipeline(const std::stop_token& stop) {
    while (sleep_for(beat(), stop)) {
      if (const std::unique_lock lock(mutex_, std::try_to_lock); lock && pipeline_) {
        pipeline_->keep_alive();
      }
    }
  }

  OpenFile file_;
  std::mutex mutex_;
  std::optional<Pipeline> pipeline_;
  std::optional<wire::ExtendedBlock> last_block_;
  std::string pending_;
  FileResult<> state_;
  bool is_closed_ = false;
  std::jthread lease_keeper_;
  std::jthread pipeline_keeper_;
};

}  // namespace

FileResult<std::unique_ptr<Writer>> open_writer(std::shared_ptr<Session> session,
                                                const std::string& path, mode_t mode,
                                                const wire::FsServerDefaults& defaults) {
  const Settings& settings = session->settings();
  const auto block_bytes = settings.block_bytes != 0
                               ? settings.block_bytes
                               : static_cast<std::int64_t>(defaults.block_size());
  const std::uint32_t chunk_bytes = defaults.bytes_per_checksum();
  if (chunk_bytes == 0 || chunk_bytes > kMostChunkBytes || block_bytes <= 0 ||
      block_bytes % chunk_bytes != 0) {
    return fail("dfs.blocksize is {}, which is no multiple of dfs.bytes-per-checksum, {}",
                block_bytes, chunk_bytes);
  }
  wire::CreateRequest request;
  request.set_src(path);
  request.mutable_masked()->set_perm(mode);
  request.set_client_name(session->client_name());
  request.set_create_flag(kCreateFlags);
  request.set_create_parent(false);
  request.set_replication(settings.replication != 0
                              ? static_cast<std::uint32_t>(settings.replication)
                              : defaults.replication());
  request.set_block_size(block_bytes);
  const wire::HdfsFileStatus created = HEDDLE_TRY(session->call(method::kCreate, request)).fs();
  if (created.has_file_encryption_info() || created.has_ec_policy()) {
    return fail_as(Failure::Kind::kUnsupported, "{} would be encrypted or erasure-coded", path);
  }
  return std::make_unique<BlockwiseWriter>(
      OpenFile{.session = std::move(session),
               .path = path,
               .id = created.file_id(),
               .block_bytes = block_bytes,
               .checksum = {static_cast<Checksum::Type>(defaults.checksum_type()), chunk_bytes}});
}

}  // namespace heddle::hdfs
