/* The `links` file of `gcm record`. It holds no events; docs/guide/recording.md lists its lines. */
#pragma once

#include "core/source.h"

extern const SourceFormat links_format;
