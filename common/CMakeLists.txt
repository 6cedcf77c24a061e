find_package(Threads REQUIRED)
find_package(fmt REQUIRED GLOBAL)
find_package(nlohmann_json REQUIRED GLOBAL)
find_package(spdlog REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)
find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)

rengo_library(rengo_common
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE spdlog::spdlog OpenSSL::Crypto ZLIB::ZLIB CLI11::CLI11 tomlplusplus::tomlplusplus)
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS RENGO_VERSION="${PROJECT_VERSION}")
