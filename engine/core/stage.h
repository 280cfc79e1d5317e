/* A stage is an adapter written in C, for events that are too many for Lua. */
#pragma once

#include "core/event.h"

typedef struct StageKind {
  /* Called once the scripts have subscribed. Sets *state if the stage is needed. Types that it
   * emits are declared in lua/gcm/uniform.lua: recording_uniform gives their schemas. */
  bool (*start)(Recording *recording, void **state);
  /* After the last event; may still deliver. May be NULL. */
  bool (*finish)(Recording *recording, void *state);
  void (*free)(void *state);
} StageKind;

/* Ends in NULL. */
extern const StageKind *const stage_kinds[];
