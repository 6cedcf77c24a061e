add_subdirectory(cpu)
if(RENGO_OPENCL)
  add_subdirectory(opencl)
endif()
