# Puts ceres_gpu into programs that call ceres::Solve: see docs/takeover.md.

add_library(ceres_gpu_takeover STATIC link_time.cc take_over_solve.cc)
add_library(ceres_gpu::takeover ALIAS ceres_gpu_takeover)
ceres_gpu_configure_target(ceres_gpu_takeover)
set_target_properties(ceres_gpu_takeover PROPERTIES EXPORT_NAME takeover)
target_link_libraries(ceres_gpu_takeover PUBLIC ceres_gpu PRIVATE ${CMAKE_DL_LIBS})
# The names are those of protocol.h. -u makes the order of libraries not matter.
set(free_solve _ZN5ceres5SolveERKNS_6Solver7OptionsEPNS_7ProblemEPNS0_7SummaryE)
set(member_solve _ZN5ceres6Solver5SolveERKNS0_7OptionsEPNS_7ProblemEPNS0_7SummaryE)
target_link_options(ceres_gpu_takeover INTERFACE
  "LINKER:--wrap=${free_solve},--wrap=${member_solve},--undefined=__wrap_${free_solve}")

# Debian's Ceres::ceres is the static library, with a shared one beside it.
get_target_property(ceres_file Ceres::ceres LOCATION)
cmake_path(REPLACE_FILENAME ceres_file libceres.so OUTPUT_VARIABLE shared_ceres)
if(NOT CERES_GPU_BUILD_PROGRAMS)
  return()
elseif(NOT EXISTS ${shared_ceres})
  message(STATUS "No shared Ceres, so ceres_gpu_run is not built")
  return()
endif()
set(CERES_GPU_SHARED_CERES ${shared_ceres} PARENT_SCOPE)
set(link_options "LINKER:--no-undefined,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

# The shared Ceres comes first on the link line, so that no second copy of Ceres
# is taken from a static one.
add_library(ceres_gpu_preload_solver MODULE take_over_solve.cc)
target_link_libraries(ceres_gpu_preload_solver PRIVATE
  -Wl,--no-as-needed ${shared_ceres} -Wl,--as-needed ceres_gpu)
target_link_options(ceres_gpu_preload_solver PRIVATE ${link_options})

add_library(ceres_gpu_preload MODULE preload.cc)
target_link_libraries(ceres_gpu_preload PRIVATE ${CMAKE_DL_LIBS})
# The system's C++ library, loaded first, would displace a program's newer one.
target_link_options(ceres_gpu_preload PRIVATE ${link_options} -static-libstdc++ -static-libgcc)
add_dependencies(ceres_gpu_preload ceres_gpu_preload_solver)

add_executable(ceres_gpu_run launcher.cc)
add_dependencies(ceres_gpu_run ceres_gpu_preload)

# The build tree has the installed layout, so the launcher finds its libraries
# in both.
set(library_folder lib/ceres_gpu)
foreach(target ceres_gpu_preload_solver ceres_gpu_preload ceres_gpu_run)
  ceres_gpu_configure_target(${target})
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${library_folder}
    INSTALL_RPATH_USE_LINK_PATH ON)
  target_compile_definitions(${target} PRIVATE
    CERES_GPU_CERES_VERSION="${Ceres_VERSION_MAJOR}.${Ceres_VERSION_MINOR}"
    CERES_GPU_PRELOAD_LIBRARY="../${library_folder}/libceres_gpu_preload.so"
    CERES_GPU_SOLVER_LIBRARY="libceres_gpu_preload_solver.so")
  install(TARGETS ${target} RUNTIME DESTINATION bin LIBRARY DESTINATION ${library_folder})
endforeach()
