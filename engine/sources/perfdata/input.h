/* The bytes of one file of records. A plain file is read by its descriptor, which a second thread
 * may do and which lets records be read again; anything else comes through its Reader. */
#pragma once

#include "base/cursor.h"
#include "io/reader.h"

/* Holds the largest record, and stays in a CPU's cache. */
enum { PERFDATA_WINDOW = 120 * 1024, PERFDATA_NO_DESCRIPTOR = -1 };

#define PERFDATA_OPEN_END UINT64_MAX

typedef struct PerfInput {
  Reader *reader;
  int descriptor;
  const char *sibling; /* its name, if it is a data.N */
  uint64_t offset;     /* of the next record */
  uint64_t end;        /* of the records, or PERFDATA_OPEN_END */
  uint64_t skipping;   /* bytes to step over before the next record */
  bool cut;

  uint8_t *window; /* what was last read by descriptor */
  uint64_t window_offset;
  size_t window_size;
} PerfInput;

/* The reader's descriptor, if that is a plain file which holds the very bytes that it gives. */
int perfdata_plain_descriptor(Reader *reader);
/* Up to a window of bytes from `offset` on; fewer than `wanted` only at the end. False with errno
 * set when reading by descriptor fails. */
bool perfdata_input_peek(PerfInput *input, size_t wanted, Cursor *bytes);
/* Steps over bytes, whether or not they have arrived yet. */
void perfdata_input_skip(PerfInput *input, uint64_t size);
void perfdata_input_release(PerfInput *input);

/* Reads until `size` bytes or the end of the file; -1 with errno set. */
int64_t perfdata_read_at(int descriptor, uint64_t offset, void *into, size_t size);
