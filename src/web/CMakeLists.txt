find_package(Boost REQUIRED)
find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
heddle_room(web
  ROOMS access config view model
  PRIVATE Boost::headers CURL::libcurl OpenSSL::Crypto nlohmann_json::nlohmann_json absl::time
          PkgConfig::prometheus)
# Beast is slow to compile: an edit to another file should not compile it again.
set_source_files_properties(server.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
heddle_embed_ui(heddle_web)
