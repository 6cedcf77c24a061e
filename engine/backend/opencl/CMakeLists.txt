find_package(OpenCL REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)

rengo_library(rengo_backend_opencl PUBLIC rengo_backend PRIVATE OpenCL::OpenCL)
file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/opencl_kernels/*.cl)
rengo_embed(rengo_backend_opencl opencl_kernels.h rengo::opencl::sources ${kernels})
