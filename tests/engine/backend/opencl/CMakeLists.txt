find_package(OpenCL REQUIRED)
rengo_test(opencl_test rengo_backend_opencl OpenCL::OpenCL)
