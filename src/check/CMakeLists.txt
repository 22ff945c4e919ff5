find_package(nlohmann_json REQUIRED)
heddle_room(check ROOMS config scheduler model PRIVATE nlohmann_json::nlohmann_json)
