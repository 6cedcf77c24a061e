find_package(SQLite3 REQUIRED GLOBAL)
rengo_library(rengo_server_store PUBLIC rengo_common PRIVATE SQLite::SQLite3)
