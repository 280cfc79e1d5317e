#include "os/rings.h"

#include <errno.h>

Rings *rings_open(const RingPlan *plan, EventRefusal *refusal) {
  (void)plan;
  *refusal = (EventRefusal){.code = ENOSYS};
  return NULL;
}

void rings_close(Rings *rings) {
  (void)rings;
}

void rings_enable(Rings *rings, bool on) {
  (void)rings, (void)on;
}

bool rings_drain(Rings *rings, Bytes *into, size_t *fullest) {
  (void)rings, (void)into;
  *fullest = 0;
  return true;
}

uint64_t rings_lost(Rings *rings) {
  (void)rings;
  return 0;
}

uint64_t rings_time_running(Rings *rings, size_t index) {
  (void)rings, (void)index;
  return 0;
}
