find_package(nlohmann_json REQUIRED)
heddle_room(sim ROOMS cluster scheduler config model PRIVATE nlohmann_json::nlohmann_json)
