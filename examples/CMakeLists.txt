# The programs that ship with the library.
