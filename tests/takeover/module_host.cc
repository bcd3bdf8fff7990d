// Loads ceres_program.cc privately and late, as Python loads a module.

#include <dlfcn.h>

int main(int argc, char** argv) {
  void* module = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : nullptr;
  if (module == nullptr) return 1;
  return reinterpret_cast<int (*)()>(dlsym(module, "SolveThreeTimes"))();
}
