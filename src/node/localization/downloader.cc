#include "node/localization/downloader.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/text.h"
#include "node/localizer/contract.h"

namespace heddle::node {
namespace {

constexpr std::size_t kMostReportBytes = 8192;

std::string draft_name(const Copy& copy) { return fmt::format("download_{}", copy.number); }

std::size_t disk_of(const Copy& copy) {
  return copy.tenant.disks[copy.number % copy.tenant.disks.size()];
}

std::string copy_name(const Resource& resource) {
  const Path path = Path(resource.path).lexically_normal();
  return (path.has_filename() ? path : path.parent_path()).filename();
}

Result<> check_supported(const Resource& resource) {
  if (resource.scheme != "file") {
    return fail("this node fetches only file: resources, not {}:", resource.scheme);
  }
  if (resource.kind == ResourceKind::kPattern) {
    return fail("this node fetches FILE and ARCHIVE resources, but not PATTERN");
  }
  if (!resource.path.starts_with('/') || resource.path.contains('\0') ||
      !is_plain_name(copy_name(resource))) {
    return fail("that is not the absolute path of a file or folder");
  }
  return {};
}

// The number of bytes that the localizer wrote.
Result<std::int64_t> verdict_of(Download& download) {
  const ChildExit exit = download.localizer.reap();
  const std::string report = HEDDLE_TRY(read_at(download.report, 0, kMostReportBytes));
  if (const auto bytes = parse_number<std::int64_t>(trim(report)); bytes && exit.code == 0) {
    return *bytes;
  }
  if (exit.signal != 0 || trim(report).empty()) {
    return fail("{} ended with exit code {}", localizer::kProgramName, exit.code);
  }
  return fail("{}", trim(report));
}

// Every user will run what is public, so the one who fetched it must not be able to change it.
Result<> take_back(const Folder& folder) {
  for (const std::string& name : HEDDLE_TRY(folder.list())) {
    if (fchownat(folder.fd(), name.c_str(), geteuid(), getegid(), AT_SYMLINK_NOFOLLOW) != 0) {
      return fail_errno("cannot take over " + (folder.path() / name).string());
    }
    if (S_ISDIR(HEDDLE_TRY(folder.status(name)).st_mode)) {
      HEDDLE_TRY(take_back(HEDDLE_TRY(folder.enter(name))));
    }
  }
  return {};
}

Result<> make_public(const Folder& draft) {
  HEDDLE_TRY(take_back(draft));
  if (fchown(draft.fd(), geteuid(), getegid()) != 0 || fchmod(draft.fd(), 0755) != 0) {
    return fail_errno("cannot take over " + draft.path().string());
  }
  return {};
}

}  // namespace

Result<Folder> Downloader::cache_of(const Copy& copy) const {
  switch (copy.resource.visibility) {
    case Visibility::kPublic: return disks_.public_cache(disk_of(copy));
    case Visibility::kPrivate: return disks_.private_cache(disk_of(copy), copy.tenant.user);
    case Visibility::kApplication: return disks_.application_cache(disk_of(copy), copy.tenant);
  }
  std::unreachable();
}

Result<Download> Downloader::start(const Copy& copy) const {
  HEDDLE_TRY(check_supported(copy.resource));
  const Folder own = HEDDLE_TRY(disks_.own(disk_of(copy)));
  Result<Download> download = spawn(copy, own);
  if (!download) {
    warn_if_failed(own.remove(draft_name(copy)));
  }
  return download;
}

Result<Download> Downloader::spawn(const Copy& copy, const Folder& own) const {
  const Resource& resource = copy.resource;
  std::vector<std::string> command = {localizer_,
                                      to_string(copy.tenant.identity),
                                      resource.path,
                                      copy_name(resource),
                                      std::to_string(epoch_ms(resource.modified)),
                                      std::to_string(limits_.most_bytes),
                                      std::to_string(limits_.most_entries)};
  if (resource.kind == ResourceKind::kArchive) {
    command.emplace_back(localizer::kUnpackFlag);
  }
  if (resource.visibility == Visibility::kPublic) {
    command.emplace_back(localizer::kPublicFlag);
  }
  if (limits_.allow_outside_links) {
    command.emplace_back(localizer::kOutsideLinksFlag);
  }
  UniqueFd report(memfd_create("report", MFD_CLOEXEC));
  if (!report) {
    return fail_errno("cannot make a file in memory");
  }
  const Folder draft = HEDDLE_TRY(own.make_for(draft_name(copy), copy.tenant.identity));
  Child child = HEDDLE_TRY(Child::start(command, draft, report, report));
  return Download{std::move(child), std::move(report)};
}

Result<Stored> Downloader::finish(const Copy& copy, Download download) const {
  const Result<std::int64_t> bytes = verdict_of(download);
  const Folder own = HEDDLE_TRY(disks_.own(disk_of(copy)));
  Result<Stored> stored = bytes ? store(copy, own, *bytes) : std::unexpected(bytes.error());
  if (!stored) {
    warn_if_failed(own.remove(draft_name(copy)));
  }
  return stored;
}

Result<Stored> Downloader::store(const Copy& copy, const Folder& own, std::int64_t bytes) const {
  if (copy.resource.visibility == Visibility::kPublic) {
    HEDDLE_TRY(make_public(HEDDLE_TRY(own.enter(draft_name(copy)))));
  }
  const Folder cache = HEDDLE_TRY(cache_of(copy));
  const std::string name = std::to_string(copy.number);
  HEDDLE_TRY(own.move(draft_name(copy), cache, name));
  return Stored{cache.path() / name / copy_name(copy.resource), bytes};
}

Result<> Downloader::remove(const Copy& copy) const {
  const std::string name = std::to_string(copy.number);
  if (copy.resource.visibility != Visibility::kApplication) {
    return HEDDLE_TRY(cache_of(copy)).remove(name);
  }
  const Result<Folder> cache = cache_of(copy);
  const ActingAs user(copy.tenant.identity);
  // Without its application's folder, the copy has gone too.
  return cache ? cache->remove(name) : Result<>();
}

}  // namespace heddle::node
