/* Allocates known amounts inside a region, and prints what gcm counted. */
#include <gcm.h>
#include <stdio.h>
#include <stdlib.h>

static void *volatile sink;

int main(void) {
  gcm *engine = gcm_new(NULL);
  gcm_load(engine, "alloc");
  gcm_begin(engine);
  free(sink = malloc(1000));
  free(sink = calloc(10, 2000));
  free(sink = aligned_alloc(64, 320000));
  gcm_push(engine, "own.event", NULL, 0);
  gcm_end(engine, 1);
  free(sink = malloc(5000000));

  gcm_result *result;
  int64_t bytes;
  if (gcm_finish(engine, &result) || gcm_result_integer(result, 0, "alloc.bytes", &bytes))
    puts("missing");
  else
    printf("%lld\n", (long long)bytes);
  gcm_free(engine);
  return 0;
}
