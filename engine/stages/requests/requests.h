/* The stage that finds a server's requests, and the turns of its event loop that kept one waiting,
 * in the kernel's events. It emits `request` and `loop.delay`. */
#pragma once

#include "core/stage.h"

extern const StageKind requests_stage;
