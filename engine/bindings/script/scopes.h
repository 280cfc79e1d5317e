/* Where a script's adds are booked. */
#pragma once

#include "bindings/script/script.h"

/* What m:at gave, else the event being handled, else the recording's latest time. */
Place script_place(Script *script);
/* Where an add falls now. In m:finish it is included, and script->finishing_scope has its scope. */
Booking script_booking(lua_State *lua);
