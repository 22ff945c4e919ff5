// Loaded with LD_PRELOAD. While the file $SLOW_DIRECTORY exists, the look-up of an account whose
// name starts with "slow" hangs, as it would with a directory server that is down. It first adds a
// line to that file.

#include <dlfcn.h>
#include <pwd.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

extern "C" int getpwnam_r(const char* name, passwd* entry, char* buffer, size_t size,
                          passwd** found) {
  const char* mark = std::getenv("SLOW_DIRECTORY");
  if (std::strncmp(name, "slow", 4) == 0 && ::access(mark, F_OK) == 0) {
    std::FILE* file = std::fopen(mark, "a");
    std::fprintf(file, "%s\n", name);
    std::fclose(file);
    while (::access(mark, F_OK) == 0) {
      ::usleep(10'000);
    }
  }
  const auto real = reinterpret_cast<decltype(&getpwnam_r)>(::dlsym(RTLD_NEXT, "getpwnam_r"));
  return real(name, entry, buffer, size, found);
}
