# What `cmake --install` installs, and what find_package(ceres_gpu) finds.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ceres_gpu)

foreach(library ceres_gpu ceres_gpu_cec2022 ceres_gpu_device_bench ceres_gpu_takeover)
  if(TARGET ${library})
    install(TARGETS ${library} EXPORT ceres_gpu_targets)
  endif()
endforeach()
foreach(program bundle_adjuster cec2022 device_bench)
  if(TARGET ${program})
    set_target_properties(${program} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${program})
  endif()
endforeach()
install(DIRECTORY include/ DESTINATION include)
install(FILES LICENSE TYPE DOC)

install(EXPORT ceres_gpu_targets NAMESPACE ceres_gpu:: DESTINATION ${package_folder})
configure_file(cmake/ceres_gpuConfig.cmake.in ceres_gpuConfig.cmake @ONLY)
write_basic_package_version_file(ceres_gpuConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/ceres_gpuConfig.cmake
  ${PROJECT_BINARY_DIR}/ceres_gpuConfigVersion.cmake
  cmake/functors.cmake
  DESTINATION ${package_folder})
