# The programs that ship with the library.
add_subdirectory(common)
