find_package(nlohmann_json REQUIRED)
heddle_room(sim ROOMS cluster scheduler config model PRIVATE nlohmann_json::nlohmann_json)

add_executable(heddle-soak EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/soak/main.cc)
set_target_properties(heddle-soak PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
target_compile_options(heddle-soak PRIVATE ${HEDDLE_WARNINGS})
target_link_libraries(heddle-soak PRIVATE heddle_sim Threads::Threads)
