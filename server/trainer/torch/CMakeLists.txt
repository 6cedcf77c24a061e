# The package edits CMAKE_CXX_FLAGS and more, which reaches no further than this folder.
find_package(Torch REQUIRED)

# Imported targets' headers count as system headers. The package's own libraries carry the
# --no-as-needed without which the linker would drop CUDA silently.
rengo_library(rengo_trainer_torch PUBLIC rengo_trainer PRIVATE ${TORCH_LIBRARIES} ${CMAKE_DL_LIBS})
rengo_program(rengo-trainer rengo_trainer_torch)
