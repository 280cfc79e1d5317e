/* Takes the events out of `{"traceEvents": [...]}` or a bare `[...]`, one at a time. */
#pragma once

#include "core/source.h"
#include "sources/tracejson/scan.h"

typedef enum TraceMember {
  MEMBER_NAME,
  MEMBER_PH,
  MEMBER_CAT,
  MEMBER_ID,
  MEMBER_ARGS,
  MEMBER_PID,
  MEMBER_TID,
  MEMBER_TS,
  MEMBER_DUR,
  MEMBER_TTS,
  MEMBER_TDUR,
  MEMBER_COUNT,
} TraceMember;

/* Points into the reader's buffer. */
typedef struct TraceObject {
  JsonText whole;
  JsonText members[MEMBER_COUNT];
} TraceObject;

typedef enum StreamPlace {
  PLACE_OUTSIDE,
  PLACE_MEMBERS,
  PLACE_EVENTS,
  PLACE_BARE_EVENTS,
} StreamPlace;

typedef struct TraceStream {
  Source *source;
  Reader *reader;
  StreamPlace place;
} TraceStream;

/* Whether a file opens a list of trace events. It consumes nothing. */
bool tracejson_looks_like_trace(Reader *reader);
/* The object stays valid until the next call. */
SourceStep tracejson_next_object(TraceStream *stream, TraceObject *object);
