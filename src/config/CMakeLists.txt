find_package(LibXml2 REQUIRED)
find_package(nlohmann_json REQUIRED)
heddle_room(config ROOMS model PRIVATE LibXml2::LibXml2 nlohmann_json::nlohmann_json)
