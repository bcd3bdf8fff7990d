add_library(ceres_program OBJECT ceres_program.cc)
ceres_gpu_configure_target(ceres_program)
target_link_libraries(ceres_program PRIVATE Ceres::ceres)

add_executable(relinked_ceres_program $<TARGET_OBJECTS:ceres_program>)
target_link_libraries(relinked_ceres_program PRIVATE Ceres::ceres ceres_gpu::takeover)
add_custom_target(takeover_test DEPENDS relinked_ceres_program)
set(cases RelinkingTakesOverBothSolves)

if(TARGET ceres_gpu_run)
  add_executable(shared_ceres_program $<TARGET_OBJECTS:ceres_program>)
  add_library(ceres_module MODULE $<TARGET_OBJECTS:ceres_program>)
  foreach(target shared_ceres_program ceres_module)
    target_link_libraries(${target} PRIVATE ${CERES_GPU_SHARED_CERES} Ceres::ceres)
  endforeach()
  add_executable(module_host module_host.cc)
  ceres_gpu_configure_target(module_host)
  target_link_libraries(module_host PRIVATE ${CMAKE_DL_LIBS})
  add_dependencies(takeover_test ceres_gpu_run shared_ceres_program ceres_module module_host)
  list(APPEND cases
    PreloadingTakesOverBothSolves
    ARelinkedProgramIsCounted
    TheSolvesOfAScriptAddUp
    AModuleLoadedLaterIsTakenOver
    FlagsChooseTheBackEndAndTheReport
    TheProgramKeepsItsDenseLibrary
    AnotherVersionOfCeresIsRefused
    AnotherVersionLoadedLaterSolvesByItself
    AProgramWithoutASharedCeresIsReported
    MistakesAreReportedBeforeAnythingRuns
    SignalsReachTheProgram
    ItRunsFromAFolderWithSpaces)
endif()

foreach(case IN LISTS cases)
  add_test(NAME Takeover.${case}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/takeover_test.sh ${case} ${PROJECT_BINARY_DIR}
      ${CERES_GPU_SHARED_CERES})
endforeach()

set(CERES_GPU_COLMAP "" CACHE FILEPATH "A COLMAP 3.10 on this build's shared Ceres, to test with")
function(add_colmap_test model final_error compared_iterations)
  add_test(NAME Colmap.${model}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/colmap_test.sh $<TARGET_FILE:ceres_gpu_run>
      ${CERES_GPU_COLMAP} ${CERES_GPU_TEST_DATA}/data/colmap/${model}_simple_radial_bin
      ${final_error} ${compared_iterations})
  set_tests_properties(Colmap.${model} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()
if(CERES_GPU_COLMAP)
  add_colmap_test(sceaux11 0.398816 20)
  # Stock COLMAP takes about a second for each iteration of this model.
  add_colmap_test(video177 0.950314 3)
endif()
