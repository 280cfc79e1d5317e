#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

bool library_load(const Library *library, void *functions, const char *input, Error *error) {
  void *handle = dlopen(library->file, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
  bool found = handle != NULL;
  for (size_t index = 0; found && library->names[index]; index++) {
    void *function = dlsym(handle, library->names[index]);
    memcpy((char *)functions + index * sizeof function, (const void *)&function, sizeof function);
    found = function != NULL;
  }
  if (!found)
    error_set(error, GCM_BAD_INPUT, "%s: reading it takes the library %s (the package %s): %s",
              input, library->file, library->package, dlerror());
  if (handle)
    dlclose(handle);
  return found;
}

bool library_try_load(const Library *library, void *functions) {
  Error ignored = {.status = GCM_OK};
  return library_load(library, functions, "", &ignored);
}
