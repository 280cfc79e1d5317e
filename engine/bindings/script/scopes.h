/* Where a script's adds are booked. */
#pragma once

#include "bindings/script/script.h"

/* What m:at gave, else the event being handled, else the recording's latest time. */
Place script_place(Script *script);
