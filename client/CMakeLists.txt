find_package(Qt5 5.15 REQUIRED COMPONENTS Core)

add_subdirectory(cloud)
add_subdirectory(logic)
add_subdirectory(state)

rengo_library(rengo_client
  PUBLIC rengo_client_cloud rengo_client_logic rengo_client_state rengo_backend_choice
  PRIVATE Qt5::Core)
target_compile_definitions(rengo_client PRIVATE QT_NO_KEYWORDS)
rengo_program(rengo-client rengo_client)
