if(RENGO_SERVER)
  add_subdirectory(shards)
endif()
