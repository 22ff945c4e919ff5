find_package(spdlog REQUIRED)
heddle_room(base
  PUBLIC fmt::fmt absl::strings absl::flat_hash_map absl::flat_hash_set absl::btree Threads::Threads
  PRIVATE spdlog::spdlog)
set_source_files_properties(version.cc PROPERTIES
  COMPILE_DEFINITIONS HEDDLE_VERSION="${PROJECT_VERSION}")
