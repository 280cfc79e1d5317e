/* Text formats, which are written in Lua: see lua/meta/source.lua. */
#pragma once

#include "core/source.h"

extern const SourceFormat text_format;
