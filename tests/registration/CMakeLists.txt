# One registration, linked before its user, after it, and from a static library.

if(NOT CERES_GPU_WITH_CUDA)
  return()
endif()

add_library(registration_user OBJECT registration_test.cc)
add_library(registration_object OBJECT)
add_library(registration_library STATIC)
add_library(registration_with_host_call OBJECT EXCLUDE_FROM_ALL)
ceres_gpu_add_functors(registration_object registration.cu)
ceres_gpu_add_functors(registration_library registration.cu)
ceres_gpu_add_functors(registration_with_host_call host_call.cu)
foreach(target user object library with_host_call)
  target_link_libraries(registration_${target} PRIVATE ceres_gpu_test_support)
endforeach()
ceres_gpu_configure_target(registration_user)

set(user $<TARGET_OBJECTS:registration_user>)
set(object $<TARGET_OBJECTS:registration_object>)
add_executable(registered_first_test ${object} ${user})
add_executable(registered_last_test ${user} ${object})
add_executable(registered_in_library_test ${user})
target_link_libraries(registered_in_library_test PRIVATE registration_library)
foreach(way first last in_library)
  target_link_libraries(registered_${way}_test PRIVATE ceres_gpu_test_support GTest::gtest_main)
  gtest_discover_tests(registered_${way}_test TEST_SUFFIX /${way} DISCOVERY_MODE PRE_TEST)
endforeach()

add_test(NAME Registration.AHostCallDoesNotCompile
  COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target registration_with_host_call)
set_tests_properties(Registration.AHostCallDoesNotCompile PROPERTIES
  PASS_REGULAR_EXPRESSION "error[^\n]*calling a __host__ function.*AngleAxisRotatePoint")

# Values such as "native" name no architecture to look for.
if(CMAKE_EXPORT_COMPILE_COMMANDS AND CMAKE_CUDA_ARCHITECTURES MATCHES "^[0-9]")
  add_test(NAME Registration.EveryCudaFileHasTheChosenArchitectures
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/architectures_test.sh
      ${CMAKE_BINARY_DIR}/compile_commands.json ${CMAKE_CUDA_ARCHITECTURES})
endif()
