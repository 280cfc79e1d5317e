/* HotSpot's log up to JDK 8. A record ends where its bracket closes. Other output splits it over
 * lines, and concurrent threads write their own records into the middle of it. */
#pragma once

#include "sources/jvmlog/rules.h"

enum { DEPTH_LIMIT = 16 };

/* "2024-05-01T12:00:00.123+0200: 2.240: #7: ". Each may be absent, and is then NO_TIME or nil. */
typedef struct LegacyStamps {
  int64_t uptime;
  Text date; /* from its start on; empty if there is none */
  Value id;
} LegacyStamps;

/* A bracket that is open. */
typedef struct Bracket {
  size_t start;   /* of its own text, in `text` */
  bool is_record; /* and not a part of one */
  int64_t time;   /* of a record */
  Value id;
  uint64_t line;
} Bracket;

/* A closed bracket of a record, such as "[ParNew: 39424K->3641K(44288K), 0.0167933 secs]". */
typedef struct Part {
  JvmKind kind;
  JvmFields fields;
} Part;

typedef struct Legacy {
  JvmLog log;
  bool is_described; /* the header event has been given */
  bool wants_parts;
  bool has_start_line; /* Shenandoah has announced the step that it logs next */

  /* The texts of the open brackets, outermost first, without the brackets inside them. */
  Bytes text;
  Bracket brackets[DEPTH_LIMIT];
  size_t depth;
  size_t excess_depth; /* brackets beyond the limit */
  size_t lines;        /* that the open record has so far */
  bool may_nest;       /* it could be a remark of CMS that has yet to scavenge */
  ARRAY(Part) parts;
  Arena names; /* of the parts */

  /* A whole record inside the open one, which counts if that never ends. */
  bool has_inner;
  Bracket inner;
  Bytes inner_text;
} Legacy;

/* stamps.c */
/* The stamps at the end of `head`. */
LegacyStamps legacy_stamps(Text head);
/* Unix ns, or NO_TIME. */
int64_t legacy_date(const LegacyStamps *stamps);
/* A record's time, or NO_TIME. Only those written in a safepoint are surely `in_order`. */
int64_t legacy_place(Legacy *legacy, const LegacyStamps *stamps, bool in_order);

static inline bool legacy_is_stamped(const LegacyStamps *stamps) {
  return stamps->uptime != NO_TIME || text_left(&stamps->date) > 0;
}

/* brackets.c */
/* Whether a pause's record, or a step of Shenandoah, opens at the bracket that `rest` starts with.
 */
bool legacy_opens_record(Text head, Text rest);
void legacy_read_brackets(JvmLog *log, const JvmLine *line);
/* The open record will never end. */
void legacy_abandon(Legacy *legacy);

/* contents.c; each text is that of one bracket, without those inside it. */
void legacy_read_concurrent(Legacy *legacy, Text head, Text text);
void legacy_read_part(Legacy *legacy, Text text);
void legacy_read_record(Legacy *legacy, const Bracket *record, Text text);
void legacy_read_times(Legacy *legacy, Text text);
