// The program that smpirun loads. smpirun runs a copy of it in a temporary directory, where a
// relative library path would find nothing, so it links only the C library and loads the runner
// from the location of the original.

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include <dlfcn.h>
#include <unistd.h>

int main(int argc, char** argv) {
  char directory[PATH_MAX];
  if (realpath(argv[0], directory) == nullptr) {
    std::perror(argv[0]);
    return 2;
  }
  *std::strrchr(directory, '/') = '\0';

  char path[2 * PATH_MAX];
  for (const char* library_directory : {".", COLLSIM_LIBRARIES_FROM_PROGRAMS}) {
    std::snprintf(path, sizeof path, "%s/%s/libcollsim_smpi_runner.so", directory,
                  library_directory);
    if (access(path, F_OK) == 0) break;
  }
  void* const runner = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
  if (runner == nullptr) {
    std::fprintf(stderr, "collsim: %s; build or install all of collsim\n", dlerror());
    return 2;
  }
  return reinterpret_cast<int (*)(int, char**)>(dlsym(runner, "main"))(argc, argv);
}
