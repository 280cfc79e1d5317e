/* Runs inputs through the harness without libFuzzer: replay [--cuts COUNT SEED] FILE...
 * With --cuts, each file is cut at that many random lengths. Prints the faults. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

enum { SIZE_LIMIT = 1 << 20 };

static int try_input(const char *path, const uint8_t *data, size_t size, unsigned way) {
  const char *fault = harness_run(data, size, way);
  if (fault)
    printf("%s, %zu bytes, way %u: %s\n", path, size, way, fault);
  return fault != NULL;
}

/* A quarter of the cuts fall in the headers. */
static size_t cut_length(size_t size, unsigned *seed) {
  enum { HEADER_SIZE = 256 };
  size_t range = size > HEADER_SIZE && rand_r(seed) % 4 == 0 ? HEADER_SIZE : size + 1;
  return (size_t)rand_r(seed) % range;
}

int main(int count, char **words) {
  static uint8_t data[SIZE_LIMIT];
  int first = count > 3 && strcmp(words[1], "--cuts") == 0 ? 4 : 1;
  unsigned cuts = first > 1 ? (unsigned)strtoul(words[2], NULL, 10) : 0;
  unsigned seed = first > 1 ? (unsigned)strtoul(words[3], NULL, 10) : 0;
  int faults = 0;
  harness_open();
  for (int i = first; i < count; i++) {
    FILE *file = fopen(words[i], "rb");
    if (!file) {
      printf("%s: cannot open it; give an absolute path\n", words[i]);
      faults++;
      continue;
    }
    size_t size = fread(data, 1, sizeof data, file);
    fclose(file);
    for (unsigned turn = 0; turn < (cuts ? cuts : HARNESS_WAYS); turn++)
      faults += try_input(words[i], data, cuts ? cut_length(size, &seed) : size,
                          (turn + (unsigned)i) % HARNESS_WAYS);
  }
  harness_close();
  return faults ? EXIT_FAILURE : EXIT_SUCCESS;
}
