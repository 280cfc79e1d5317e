/* A loop of exactly two instructions a turn, so that what a PMU must count is known.
 * `loop N` runs it, `loop where` prints its address, and `loop regions` measures it with libgcm. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gcm.h"

extern const char loop_start[];

static __attribute__((noinline)) void spin(uint64_t turns) {
  __asm__ volatile(".globl loop_start\nloop_start: subs %0, %0, #1\n b.ne loop_start"
                   : "+r"(turns)::"cc");
}

static int write_out(void *context, const char *text, size_t size) {
  return fwrite(text, 1, size, context) != size;
}

static int measure_regions(void) {
  gcm *engine = gcm_new(NULL);
  int failed = gcm_load(engine, "counters") || gcm_configure(engine, "by", "iteration") ||
               gcm_configure(engine, "counters", "{cycles,instructions}:u");
  for (int64_t turns = 1; turns <= 1000000 && !failed; turns *= 100) {
    failed = gcm_begin(engine);
    spin((uint64_t)turns);
    failed |= gcm_end(engine, turns) != GCM_OK;
  }
  gcm_result *result;
  failed =
      failed || gcm_finish(engine, &result) || gcm_result_write(result, "json", write_out, stdout);
  if (failed)
    fprintf(stderr, "%s\n", gcm_error(engine));
  gcm_free(engine);
  return failed;
}

int main(int count, char **arguments) {
  if (count != 2)
    return 2;
  if (strcmp(arguments[1], "regions") == 0)
    return measure_regions();
  if (strcmp(arguments[1], "where") == 0)
    printf("%zu\n", (size_t)loop_start);
  else
    spin(strtoull(arguments[1], NULL, 10));
  return 0;
}
