# The programs that ship with the library.
add_subdirectory(common)
add_subdirectory(bundle_adjuster)
add_subdirectory(levels)
add_subdirectory(device_bench)
add_subdirectory(cec2022)
