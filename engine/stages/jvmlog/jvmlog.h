/* The uniform events of a JVM's log, whichever its form. lua/gcm/adapters/jvmlog.lua asks for this
 * stage, and has the rest: settings, errors, and the reasons why something is missing. */
#pragma once

#include "core/stage.h"

extern const StageKind jvmlog_stage;
