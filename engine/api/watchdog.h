/* Tells the host of a call that runs far past the time limit. The limit itself is checked between
 * Lua's instructions, so it cannot end one call into C. */
#pragma once

#include <stdbool.h>
#include <time.h>

#include "bindings/script/script.h"

typedef struct Watchdog {
  bool armed;
  timer_t timer;
} Watchdog;

/* After script_start_clock: watches the calling thread, if the options ask for it and the kernel
 * has a timer to spare. */
Watchdog watchdog_start(const Script *script);
void watchdog_stop(Watchdog watchdog);
