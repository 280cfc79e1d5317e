/* Reads the time, pid and tid of a unified log's lines. It notices when another JVM takes over, and
 * when two -Xlog outputs of one JVM have put a message into the file twice. */
#pragma once

#include "sources/jvmlog/records.h"
#include "sources/jvmlog/unified/decorators.h"

enum { RECENT_MESSAGES = 4 };

typedef struct Stamps {
  JvmLog *log;
  Layout layout;
  bool has_banner;     /* the layout is that of the line that names the collector */
  Decorator either_id; /* what a lone number has turned out to be */

  bool has_copies;
  Decorator other_clock; /* of the second output, if it lacks the first one's */
  int64_t other_offset;  /* from that clock to the first one's */
  struct {
    uint64_t hash;
    int64_t time;
  } recent[RECENT_MESSAGES];
  unsigned newest;
} Stamps;

/* Whether the JVM could write the same message twice at one time by itself. */
typedef enum Uniqueness { UNIQUE, MAY_REPEAT } Uniqueness;

/* Describes the source's clock by the first line of the log. */
void stamps_open(Stamps *stamps, JvmLog *log, Text head, bool is_banner);

/* Gives the time of a line whose message begins at `message`, or NO_TIME, and sets the log's pid
 * and tid. False if the line is a copy. */
bool stamps_read(Stamps *stamps, Text line, const uint8_t *message, Uniqueness uniqueness,
                 int64_t *time);
/* The same for the line that names the collector, which begins a run. */
bool stamps_read_banner(Stamps *stamps, Text line, const uint8_t *message, int64_t *time);
