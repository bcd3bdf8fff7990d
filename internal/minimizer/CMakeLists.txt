ceres_gpu_add_sources(ceres_gpu
  HOST line_search.cc polynomial.cc progress.cc trust_region.cc trust_region_minimizer.cc
  UNIFIED least_squares_model.cc)
