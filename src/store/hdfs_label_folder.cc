#include "hdfs/file_system.h"
#include "store/label_folder.h"

namespace heddle::store {
namespace {

class HdfsLabelFolder : public LabelFolder {
 public:
  HdfsLabelFolder(std::unique_ptr<hdfs::FileSystem> files, hdfs::Url url)
      : files_(std::move(files)), url_(std::move(url)) {}

  [[nodiscard]] std::string path_of(const char* name) const override {
    return hdfs::join(to_string(url_), name);
  }

  Result<std::optional<std::string>> read(const char* name) override {
    const auto reader = files_->open(place_of(name));
    if (!reader && reader.error().kind == hdfs::Failure::Kind::kNotFound) {
      return std::nullopt;
    }
    if (!reader) {
      return fail("cannot read {}: {}", path_of(name), reader.error().message);
    }
    if ((*reader)->size() > kMostFileBytes) {
      return fail("{} is larger than 1 GiB", path_of(name));
    }
    return HEDDLE_TRY((*reader)->read_at(0, kMostFileBytes));
  }

  Result<> write(const char* name, std::string_view bytes) override {
    const auto writer = HEDDLE_TRY(files_->create(place_of(name), 0644));
    HEDDLE_TRY(writer->write(bytes));
    return writer->close();
  }

  Result<> rename(const char* from, const char* to) override {
    return files_->rename(place_of(from), place_of(to));
  }

  Result<> remove(const char* name) override { return files_->remove(place_of(name)); }

 private:
  [[nodiscard]] std::string place_of(const char* name) const { return hdfs::join(url_.path, name); }

  std::unique_ptr<hdfs::FileSystem> files_;
  hdfs::Url url_;
};

}  // namespace

Result<std::unique_ptr<LabelFolder>> open_hdfs_folder(const hdfs::Url& url,
                                                      const hdfs::Settings& settings,
                                                      const std::string& user,
                                                      std::stop_token stop) {
  auto files = HEDDLE_TRY(hdfs::FileSystem::of(url, settings, user, std::move(stop)));
  if (const auto made = files->make_folders(url.path, 0755); !made) {
    return fail("cannot open {}: {}", to_string(url), made.error().message);
  }
  return std::make_unique<HdfsLabelFolder>(std::move(files), url);
}

}  // namespace heddle::store
