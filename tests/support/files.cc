// Drives the room `hdfs` from a command line, for tests/cluster/test_hdfs.py:
//
//   test-files USER VERB URL [ARGUMENT...]
//
// It reads the site in $HADOOP_CONF_DIR. A failure is "KIND: message" on stderr.

#include <unistd.h>

#include <array>
#include <cstdio>

#include "config/site.h"
#include "hdfs/file_system.h"

namespace heddle::hdfs {
namespace {

using Words = std::vector<std::string>;

void print(const Status& status) {
  fmt::print("{} {:o} {} {} {} {} {}\n", status.is_folder ? 'd' : '-', status.mode, status.owner,
             status.group, status.size, epoch_ms(status.modified), status.name);
}

// The ranges are pairs of offset and length. Without any, it is the whole file.
FileResult<> get(Reader& reader, const Words& ranges) {
  for (std::size_t index = 0; index + 1 < ranges.size(); index += 2) {
    const std::string bytes =
        HEDDLE_TRY(reader.read_at(std::stoll(ranges[index]), std::stoull(ranges[index + 1])));
    std::fwrite(bytes.data(), 1, bytes.size(), stdout);
  }
  std::vector<char> buffer(100'000);
  while (const std::size_t count = ranges.empty() ? HEDDLE_TRY(reader.read(buffer)) : 0) {
    std::fwrite(buffer.data(), 1, count, stdout);
  }
  return {};
}

FileResult<> put(Writer& writer) {
  std::vector<char> buffer(100'000);
  for (ssize_t count = 0; (count = ::read(STDIN_FILENO, buffer.data(), buffer.size())) > 0;) {
    HEDDLE_TRY(writer.write({buffer.data(), static_cast<std::size_t>(count)}));
  }
  return writer.close();
}

FileResult<> act(FileSystem& files, const std::string& verb, const std::string& path,
                 const Words& more) {
  const auto mode = [&] { return static_cast<mode_t>(std::stoul(more.at(0), nullptr, 8)); };
  if (verb == "stat") {
    print(HEDDLE_TRY(files.status(path)));
    return {};
  }
  if (verb == "list") {
    for (const Status& entry : HEDDLE_TRY(files.list(path))) {
      print(entry);
    }
    return {};
  }
  if (verb == "get") {
    return get(*HEDDLE_TRY(files.open(path)), more);
  }
  if (verb == "put") {
    return put(*HEDDLE_TRY(files.create(path, mode())));
  }
  if (verb == "mkdir") {
    return files.make_folders(path, mode());
  }
  if (verb == "chmod") {
    return files.set_mode(path, mode());
  }
  if (verb == "chown") {
    return files.set_owner(path, more.at(0), more.at(1));
  }
  if (verb == "rename") {
    return files.rename(path, more.at(0));
  }
  return verb == "remove" ? files.remove(path) : fail("there is no verb {}", verb);
}

FileResult<> run(const Words& words) {
  config::Site site = config::Site::load({});
  const Settings settings = HEDDLE_TRY(unpack_settings(pack(read_settings(site))));
  HEDDLE_TRY(site.verdict());
  const Url url = HEDDLE_TRY(parse_url(words.at(3), settings.default_fs));
  const auto files = HEDDLE_TRY(FileSystem::of(url, settings, words[1]));
  return act(*files, words[2], url.path, {words.begin() + 4, words.end()});
}

}  // namespace
}  // namespace heddle::hdfs

int main(int count, char** arguments) try {
  constexpr std::array kKinds{"other", "not found", "denied", "corrupt", "unsupported"};
  const auto done = heddle::hdfs::run({arguments, arguments + count});
  if (!done) {
    fmt::print(stderr, "{}: {}\n", kKinds.at(std::to_underlying(done.error().kind)),
               done.error().message);
  }
  return done ? 0 : 1;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
