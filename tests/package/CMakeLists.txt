# A user's project that knows nothing of CUDA, for scripts/test_package.
cmake_minimum_required(VERSION 3.22)
project(user LANGUAGES CXX)

if(CHECKOUT)
  add_subdirectory(${CHECKOUT} ceres_gpu EXCLUDE_FROM_ALL)
elseif(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(ceres_gpu GIT_REPOSITORY ${GIT_URL} GIT_TAG ${GIT_COMMIT})
  FetchContent_MakeAvailable(ceres_gpu)
else()
  find_package(ceres_gpu 0.1 REQUIRED)
endif()

enable_testing()
add_executable(user ../levels/level1.cc ../levels/scene.cc)
target_link_libraries(user PRIVATE ceres_gpu::ceres_gpu)
add_test(NAME user COMMAND user)

add_subdirectory(../levels levels)
