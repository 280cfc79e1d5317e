#pragma once

#include "core/source.h"

/* In the order in which they are tried; ends in NULL. */
extern const SourceFormat *const source_formats[];
