/* A source turns the bytes of one file into events, in time order, and knows nothing else. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "core/event.h"
#include "io/reader.h"

typedef enum SourceStep {
  SOURCE_EVENT,
  SOURCE_END,
  SOURCE_FAILED, /* the error is set */
  SOURCE_IDLE,   /* recording->follow is set, and nothing more has been written yet */
} SourceStep;

typedef struct SourceFormat {
  const char *kind;
  /* Given up to SOURCE_HEAD_SIZE bytes. Say yes to any version, and refuse by name in `open`. */
  bool (*detect)(Source *source, const uint8_t *head, size_t size);
  /* Reads the headers: declares what schemas it can and describes the clock. Delivers nothing. */
  bool (*open)(Source *source);
  /* Fills in the next event whose schema is wanted, starting from event_blank. What it points to
   * stays valid until the next call. A time that goes back is raised to the one before. */
  SourceStep (*next)(Source *source, Event *event);
  /* Also called after `open` failed. */
  void (*close)(Source *source);
} SourceFormat;

enum { SOURCE_HEAD_SIZE = 64 * 1024 };

/* What to add to the source's times to reach a shared clock; NO_TIME where that is unknown. */
typedef struct SourceClock {
  int64_t to_monotonic; /* CLOCK_MONOTONIC */
  int64_t to_unix;
  int64_t unix_error; /* how far off to_unix can be, in ns */
  const char *advice; /* how to record so that this file can be joined with others */
} SourceClock;

/* When files of one recording report the same thing about a process, the highest rank is used. */
typedef enum SourceRank {
  RANK_NONE,   /* holds no events of a language runtime */
  RANK_PROBES, /* a kernel trace with user-space probes */
  RANK_LOG,
  RANK_TRACE,
} SourceRank;

struct Source {
  /* Set by the engine. */
  const SourceFormat *format;
  Recording *recording;
  Reader *reader;
  const char *path;    /* what messages call it */
  const char *file;    /* where it is, which differs for a file from an archive */
  bool in_directory;   /* all files of its directory are being read */
  int64_t shift;       /* from the source's clock to the recording's */
  int64_t clock_error; /* how far off that can be */
  int32_t pid;         /* of the process that the file is about, if the recorder said; or NO_ID */

  /* Set by the source. */
  void *state;
  const char *kind;    /* format->kind, unless the source knows better */
  const char *machine; /* that it was recorded on, as uname names it; or NULL */
  SourceClock clock;
  SourceRank rank;
  /* What the file covers, on its own clock, whether or not those events are wanted. `start` is
   * final before the first event is delivered, `end` after the last. NO_TIME: unknown. */
  int64_t start;
  int64_t end;
  uint64_t lost;
  bool truncated;

  /* The engine's own. */
  Event next;
  SourceStep step;
  ARRAY(Reader *) siblings;
  Map superseded_pids; /* processes whose exclusive events come from another file */
};

/* Declares a layout of events; NULL with the error set. The schema lives as long as the recording,
 * so reuse it when a format repeats its metadata. Declare only what the recorder had turned on, if
 * the format tells: a declared type that never occurs counts as zero, an undeclared one as
 * missing. */
Schema *source_declare(Source *source, const Schema *description);

/* Opens a sibling file as part of this source, so that it is not read on its own as well. The
 * engine closes it. NULL with the error set. */
Reader *source_open_sibling(Source *source, const char *path);

/* "PATH: at offset N: MESSAGE". Say the cause and what to do. All return false. */
bool source_fail(Source *source, uint64_t offset, const char *format, ...) PRINTF_LIKE(3, 4);
bool source_fail_at_line(Source *source, uint64_t line, const char *format, ...) PRINTF_LIKE(3, 4);
bool source_no_memory(Source *source);

/* "PATH: MESSAGE" among the result's warnings. Repeats are dropped. */
void source_warn(Source *source, const char *format, ...) PRINTF_LIKE(2, 3);
/* Marks the input as cut, with a warning: "the file ends inside WHAT at offset N". */
void source_cut(Source *source, uint64_t offset, const char *what);

/* A source of the recording with nothing opened yet; NULL with the error set. */
Source *source_new(Recording *recording, const char *name);
void source_free(Source *source);

/* Widens start and end to hold `time`. */
static inline void source_cover(Source *source, int64_t time) {
  if (source->start == NO_TIME || time < source->start)
    source->start = time;
  if (time > source->end)
    source->end = time;
}
