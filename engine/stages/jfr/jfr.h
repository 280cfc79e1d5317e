/* The uniform events that come many to a Flight Recorder file: gc.pause, and if the adapter in
 * lua/gcm/adapters/jfr/ asks for this stage, gc.collection, gc.phase and gc.thread. */
#pragma once

#include "core/stage.h"

extern const StageKind jfr_stage;
