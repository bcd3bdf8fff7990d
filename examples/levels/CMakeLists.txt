# One small problem through each interface. This folder is a project of its own,
# to copy as a start.
cmake_minimum_required(VERSION 3.22)
project(levels LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
if(NOT TARGET ceres_gpu::ceres_gpu)
  find_package(ceres_gpu REQUIRED)
endif()

add_executable(level1 level1.cc scene.cc)
target_link_libraries(level1 PRIVATE ceres_gpu::ceres_gpu)

add_executable(level2 level2.cc scene.cc)
target_link_libraries(level2 PRIVATE ceres_gpu::ceres_gpu)
ceres_gpu_add_functors(level2 reprojection.cu)

# Functors may also be registered in a library.
add_library(reprojection STATIC scene.cc)
target_link_libraries(reprojection PUBLIC ceres_gpu::ceres_gpu)
ceres_gpu_add_functors(reprojection reprojection.cu)

add_executable(level3 level3.cc)
target_link_libraries(level3 PRIVATE reprojection)

enable_testing()
foreach(level level1 level2 level3)
  add_test(NAME ${level} COMMAND ${level})
endforeach()
