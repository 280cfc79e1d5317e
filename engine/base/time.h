/* Times are 64-bit nanoseconds. Those from a trace can be anything, so sums of them saturate. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NO_TIME INT64_MIN
#define NS_PER_SECOND INT64_C(1000000000)

static inline int64_t time_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline int64_t time_now(void) {
  return time_on(CLOCK_MONOTONIC);
}

static inline int64_t time_add(int64_t time, int64_t amount) {
  int64_t sum;
  if (__builtin_add_overflow(time, amount, &sum) || sum == NO_TIME)
    return amount > 0 ? INT64_MAX : -INT64_MAX;
  return sum;
}

static inline int64_t time_between(int64_t from, int64_t to) {
  if (__builtin_expect((from | to) >= 0, 1))
    return to - from;
  return time_add(to, from == NO_TIME ? INT64_MAX : -from);
}

/* `per_second` must not be zero. */
static inline int64_t time_from_ticks(int64_t ticks, int64_t per_second) {
  if (per_second == NS_PER_SECOND)
    return ticks;
  __extension__ __int128 ns = (__int128)ticks * NS_PER_SECOND / per_second;
  return ns > INT64_MAX ? INT64_MAX : ns < -INT64_MAX ? -INT64_MAX : (int64_t)ns;
}
