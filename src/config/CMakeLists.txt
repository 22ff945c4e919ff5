find_package(LibXml2 REQUIRED)
find_package(nlohmann_json REQUIRED)
heddle_room(config ROOMS model PRIVATE LibXml2::LibXml2 nlohmann_json::nlohmann_json)
if(TARGET config_test)
  target_compile_definitions(config_test
    PRIVATE HEDDLE_FAIR_SAMPLES="${PROJECT_SOURCE_DIR}/tests/unit/config/fair_samples")
endif()
