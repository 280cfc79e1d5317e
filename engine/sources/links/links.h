/* The `links` file of `gcm record`. It holds no events; docs/recording.md lists its lines. */
#pragma once

#include "core/source.h"

extern const SourceFormat links_format;
