/* The runtime writes its own events with no name and no fields, so a reader has to know them. */
#pragma once

#include <stdint.h>

#define NET_RUNTIME "Microsoft-Windows-DotNETRuntime"
#define NET_SYSTEM "Universal.System"
#define NET_RUNDOWN NET_RUNTIME "Rundown"

typedef struct NetKnownEvent {
  uint32_t id;
  const char *name; /* NULL where TraceEvent has none */
  const char *layout;
  /* Another event under the same id, whose payload begins with the last part of its name. */
  const struct NetKnownEvent *variant;
} NetKnownEvent;

/* NULL if the event is not known. */
const NetKnownEvent *nettrace_known_event(const char *provider, uint32_t id);
/* The layout of an event whose metadata has no fields, as when the runtime cannot describe one. */
const char *nettrace_fallback_layout(const char *provider, const char *name);
