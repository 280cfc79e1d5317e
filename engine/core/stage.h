/* A stage is an adapter written in C, for events that are too many for Lua. When the scripts run
 * out of memory, dispatch_deliver does not return: keep what must be freed in the state. */
#pragma once

#include "core/event.h"

typedef struct StageKind {
  /* Called once the scripts have subscribed. Sets *state if the stage is needed. Types that it
   * emits are declared in lua/gcm/script/uniform.lua: recording_uniform gives their schemas. */
  bool (*start)(Recording *recording, void **state);
  /* After the last event; may still deliver. May be NULL. */
  bool (*finish)(Recording *recording, void *state);
  void (*free)(void *state);
} StageKind;
