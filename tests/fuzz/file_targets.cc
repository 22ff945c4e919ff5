#include <zlib.h>

#include <algorithm>
#include <fstream>
#include <iterator>

#include "base/check.h"
#include "fuzz/target.h"
#include "node/journal/codec.h"
#include "node/journal/record_file.h"
#include "node/logs/aggregation/archive.h"
#include "node/shuffle/wire.h"
#include "rpc/frame.h"
#include "store/label_format.h"
#include "store/memos.h"
#include "store/sqlite_backend.h"
#include "store/state_format.h"

namespace heddle::fuzz {
namespace {

// A copy of one of the unit tests' samples, which our own writers made.
std::filesystem::path copy_of_sample(const std::string& path) {
  std::filesystem::path copy = scratch_folder() / "sample";
  std::filesystem::remove_all(copy);
  std::filesystem::copy(std::filesystem::path(HEDDLE_UNIT_TESTS) / path, copy);
  return copy;
}

LabelMap sample_labels() {
  return {.is_exclusive = {{"gpu", true}, {"spare", false}},
          .assignments = {{{"a", 0}, "gpu"}, {{"b", 8041}, "spare"}}};
}

bool is_sensible(const LabelMap& labels) {
  if (!store::check_sense(labels)) {
    return false;
  }
  HEDDLE_CHECK(store::decode_mirror(store::encode_mirror(labels)).value() == labels);
  return true;
}

bool run_label_mirror(std::string_view input) {
  const auto labels = store::decode_mirror(input);
  return labels && is_sensible(*labels);
}

Seeds label_mirror_seeds() { return {store::encode_mirror(sample_labels())}; }

bool run_label_log(std::string_view input) {
  LabelMap labels = sample_labels();
  const Result<std::size_t> torn = store::replay_log(input, labels);
  HEDDLE_CHECK(torn.value_or(0) <= input.size());
  return torn && is_sensible(labels);
}

// A mirror's two messages are also the log's records that add and assign.
Seeds label_log_seeds() {
  const std::string mirror = store::encode_mirror(sample_labels());
  std::string_view assignments = mirror;
  rpc::take_part(assignments);
  const std::string additions = mirror.substr(0, mirror.size() - assignments.size());
  const auto kind = [](char number) { return std::string(3, '\0') + number; };
  return {kind(0) + additions + kind(1) + std::string(assignments), kind(2) + "\5\x0a\3gpu"};
}

class StringReader final : public hdfs::Reader {
 public:
  explicit StringReader(std::string_view bytes) : bytes_(bytes) {}

  [[nodiscard]] std::int64_t size() const override { return std::ssize(bytes_); }
  void seek(std::int64_t offset) override { position_ = std::min<std::size_t>(offset, size()); }

  hdfs::FileResult<std::size_t> read(std::span<char> buffer) override {
    const std::size_t count = bytes_.copy(buffer.data(), buffer.size(), position_);
    position_ += count;
    return count;
  }

 private:
  std::string_view bytes_;
  std::size_t position_ = 0;
};

struct StringWriter final : hdfs::Writer {
  hdfs::FileResult<> write(std::string_view more) override {
    bytes += more;
    return {};
  }

  hdfs::FileResult<> close() override { return {}; }

  std::string bytes;
};

std::string archive_of(std::string_view log, bool compresses) {
  StringWriter file;
  node::ArchiveWriter writer(file, compresses);
  writer.describe("ann", {}).value();
  for (const std::int64_t number : {1, 2}) {
    writer.begin_log({{{{1, 1}, 1}, number}, "stdout", std::ssize(log)}).value();
    writer.append(log).value();
  }
  writer.finish().value();
  return file.bytes;
}

// The logs of the containers with odd numbers, so that others are skipped.
Result<std::string> odd_logs(std::string_view archive) {
  StringReader file(archive);
  auto reader = HEDDLE_TRY(
      node::ArchiveReader::open(file, [](const ContainerId& id) { return id.number % 2 == 1; }));
  std::string text;
  while (HEDDLE_TRY(reader.next_log())) {
    text += HEDDLE_TRY(reader.read(1 << 20));
  }
  return text;
}

bool run_tfile(std::string_view input) {
  // Setting zlib up takes far longer than all the rest.
  HEDDLE_CHECK(odd_logs(archive_of(input, input.size() % 16 == 0)).value() == input);
  return odd_logs(input).has_value();
}

Seeds tfile_seeds() { return {archive_of("a line\n", false), archive_of("a line\n", true)}; }

std::string with_index_checksum(std::string_view segments) {
  const auto sum = ::crc32_z(0, reinterpret_cast<const Bytef*>(segments.data()), segments.size());
  std::string index(segments);
  for (int shift = 56; shift >= 0; shift -= 8) {
    index += static_cast<char>(sum >> shift);
  }
  return index;
}

// Also with a right checksum, which mutation would never find.
bool run_shuffle_index(std::string_view input) {
  std::ignore = node::parse_map_index(input);
  const auto segments = node::parse_map_index(with_index_checksum(input));
  for (const node::Segment& segment : segments.value_or(std::vector<node::Segment>())) {
    HEDDLE_CHECK(segment.offset >= 0 && segment.length >= 0 && segment.raw_length >= 0);
    node::segment_header("map", segment, 0);
  }
  return segments.has_value();
}

Seeds shuffle_index_seeds() { return {std::string(48, '\1')}; }

ResourceTypes types_with_gpu() {
  ResourceTypes types;
  types.add({"gpu", ""}).value();
  return types;
}

const store::Records& sample_records() {
  static const store::Records records =
      store::open_sqlite(copy_of_sample("store/samples/format-1")).value()->load().value();
  return records;
}

store::Records records_of(const cluster::StoredState& state) {
  store::Batch batch;
  store::add_to_batch({.eras = state.eras,
                       .applications = {state.applications.begin(), state.applications.end()},
                       .launches = {state.launches.begin(), state.launches.end()},
                       .nodes = {state.nodes.begin(), state.nodes.end()},
                       .memos = state.memos},
                      types_with_gpu(), batch);
  store::Records records;
  for (const auto& [key, record] : batch) {
    records[key] = record.value();
  }
  return records;
}

// The first byte says which record of the sample the rest replaces.
bool run_store_record(std::string_view input) {
  if (input.empty()) {
    return false;
  }
  store::Records records = sample_records();
  const auto index = static_cast<std::uint8_t>(input.front()) % std::ssize(records);
  std::next(records.begin(), index)->second.bytes = input.substr(1);
  const auto state = store::read_state(records, types_with_gpu());
  if (!state) {
    return false;
  }
  for (const auto& [name, memo] : state->memos) {
    std::ignore = store::read_keys(memo);
    std::ignore = store::read_queue_edits(memo);
  }
  const store::Records written = records_of(*state);
  HEDDLE_CHECK(records_of(store::read_state(written, types_with_gpu()).value()) == written);
  return true;
}

Seeds store_record_seeds() {
  Seeds seeds;
  for (const auto& [key, record] : sample_records()) {
    seeds.push_back(static_cast<char>(seeds.size()) + record.bytes);
  }
  return seeds;
}

bool run_journal_record(std::string_view input) {
  node::Past past;
  return node::Codec({"/a", "/b"}, types_with_gpu(), "boot")
      .decode(std::string(input), past)
      .has_value();
}

Seeds journal_record_seeds() {
  const auto file = node::RecordFile::open(copy_of_sample("node/samples/journal-1"), "boot");
  Seeds seeds;
  for (const auto& [key, value] : file.value().table()) {
    seeds.push_back(value);
  }
  return seeds;
}

// What it has opened once, it opens again with the same records.
bool run_journal_file(std::string_view input) {
  scratch_file("journal/boot", "boot");
  const std::filesystem::path folder = scratch_file("journal/records", input).parent_path();
  const auto table = [&]() -> Result<node::RecordFile::Table> {
    const node::RecordFile file = HEDDLE_TRY(node::RecordFile::open(folder, "boot"));
    return file.table();
  };
  const auto first = table();
  HEDDLE_CHECK(!first || table().value() == *first);
  return first.has_value();
}

Seeds journal_file_seeds() {
  const std::filesystem::path folder = scratch_folder() / "seed";
  auto file = node::RecordFile::open(folder, "boot").value();
  file.put("a", "first").value();
  file.put("b", "second").value();
  file.erase("a").value();
  std::ifstream bytes(folder / "records", std::ios::binary);
  return {std::string(std::istreambuf_iterator<char>(bytes), {})};
}

}  // namespace

std::vector<Target> file_targets() {
  return {{"label_mirror", run_label_mirror, label_mirror_seeds},
          {"label_log", run_label_log, label_log_seeds},
          {"tfile", run_tfile, tfile_seeds},
          {"shuffle_index", run_shuffle_index, shuffle_index_seeds},
          {"store_record", run_store_record, store_record_seeds},
          {"journal_record", run_journal_record, journal_record_seeds},
          {"journal_file", run_journal_file, journal_file_seeds}};
}

}  // namespace heddle::fuzz
