find_package(nlohmann_json REQUIRED)
heddle_room(advice ROOMS check sim cluster scheduler config model
  PRIVATE nlohmann_json::nlohmann_json)
