/* A cmocka test that fails when a function starts to touch more memory.
 * cc region_test.c $(pkg-config --cflags --libs gcm cmocka) */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <gcm.h>

#define assert_gcm(engine, call)                                                                   \
  do {                                                                                             \
    if ((call) != GCM_OK)                                                                          \
      fail_msg("%s", gcm_error(engine));                                                           \
  } while (0)

enum { ITEMS = 100000 };

/* The code under test. It reuses its table, so only its first call faults pages in. */
static unsigned histogram(unsigned seed) {
  static unsigned counts[1 << 16];
  for (int i = 0; i < ITEMS; i++) {
    seed = seed * 1664525 + 1013904223;
    counts[seed >> 16]++;
  }
  return counts[0];
}

static int new_engine(void **engine) {
  *engine = gcm_new(NULL);
  return *engine ? 0 : -1;
}

static int free_engine(void **engine) {
  gcm_free(*engine);
  return 0;
}

static void stays_within_its_memory(void **state) {
  gcm *engine = *state;
  assert_gcm(engine, gcm_load(engine, "counters"));
  assert_gcm(engine, gcm_configure(engine, "counters", "page-faults,instructions"));

  histogram(0);
  for (unsigned seed = 1; seed <= 10; seed++) {
    assert_gcm(engine, gcm_begin(engine));
    histogram(seed);
    assert_gcm(engine, gcm_end(engine, ITEMS));
  }

  gcm_result *result;
  assert_gcm(engine, gcm_finish(engine, &result));
  assert_gcm(engine, gcm_check(result, "counters.page-faults < 20"));

  /* Most virtual machines cannot count instructions. That is neither a failure nor a zero. */
  double instructions;
  if (gcm_result_real(result, 0, "counters.instructions.per_op", &instructions) == GCM_MISSING)
    print_message("%s\n", gcm_error(engine));
  else
    assert_gcm(engine, gcm_check(result, "counters.instructions.per_op < 100"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(stays_within_its_memory, new_engine, free_engine)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
