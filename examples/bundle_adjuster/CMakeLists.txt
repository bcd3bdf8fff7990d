find_package(BZip2 REQUIRED)
find_package(ZLIB REQUIRED)

# Readers, scenes and problems, which tests and benchmarks use too.
add_library(bundle_adjustment STATIC)
ceres_gpu_configure_target(bundle_adjustment)
ceres_gpu_add_sources(bundle_adjustment
  HOST adjustment.cc bal_file.cc bal_reconstruction.cc bal_scene.cc
       colmap_file.cc colmap_model.cc colmap_reconstruction.cc colmap_records.cc
       comparison.cc flags.cc ply_file.cc synthetic_scene.cc text.cc text_file.cc)
target_link_libraries(bundle_adjustment
  PUBLIC ceres_gpu_common
  PRIVATE BZip2::BZip2 ZLIB::ZLIB)

ceres_gpu_add_executable(bundle_adjuster HOST main.cc LIBRARIES bundle_adjustment)
ceres_gpu_add_functors(bundle_adjustment bal_kernels.cu colmap_kernels.cu)
