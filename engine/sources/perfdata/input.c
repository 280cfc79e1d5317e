#include "sources/perfdata/input.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sources/perfdata/record.h"

int64_t perfdata_read_at(int descriptor, uint64_t offset, void *into, size_t size) {
  size_t done = 0;
  while (done < size && offset < INT64_MAX - size) {
    ssize_t got = pread(descriptor, (uint8_t *)into + done, size - done, (off_t)(offset + done));
    if (got == 0)
      break;
    if (got < 0 && errno != EINTR)
      return -1;
    done += got < 0 ? 0 : (size_t)got;
  }
  return (int64_t)done;
}

int perfdata_plain_descriptor(Reader *reader) {
  int descriptor = reader_descriptor(reader);
  struct stat status;
  uint8_t stored[RECORD_HEADER_SIZE];
  const uint8_t *given;
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
    return PERFDATA_NO_DESCRIPTOR;
  bool plain = status.st_size == 0 ||
               (reader_peek(reader, sizeof stored, &given) >= sizeof stored &&
                perfdata_read_at(descriptor, 0, stored, sizeof stored) == sizeof stored &&
                memcmp(given, stored, sizeof stored) == 0);
  return plain ? descriptor : PERFDATA_NO_DESCRIPTOR;
}

static bool peek_descriptor(PerfInput *input, size_t wanted, const uint8_t **data, size_t *size) {
  if (!input->window && !(input->window = malloc(PERFDATA_WINDOW)))
    return false;
  uint64_t used = input->offset - input->window_offset;
  if (used > input->window_size || input->window_size - used < wanted) {
    /* The byte before shows whether the file reaches as far as was skipped. */
    used = input->skipping ? 1 : 0;
    input->window_offset = input->offset - used;
    int64_t got =
        perfdata_read_at(input->descriptor, input->window_offset, input->window, PERFDATA_WINDOW);
    if (got < 0)
      return false;
    input->window_size = (size_t)got;
    if (used > input->window_size)
      return true;
  }
  input->skipping = 0;
  *data = input->window + used;
  *size = input->window_size - (size_t)used;
  return true;
}

static size_t peek_reader(PerfInput *input, size_t wanted, const uint8_t **data) {
  while (input->skipping) {
    size_t there = reader_peek(input->reader, 1, data);
    if (!there)
      return 0;
    size_t step = there < input->skipping ? there : (size_t)input->skipping;
    reader_consume(input->reader, step);
    input->skipping -= step;
  }
  return reader_peek(input->reader, wanted, data);
}

bool perfdata_input_peek(PerfInput *input, size_t wanted, Cursor *bytes) {
  const uint8_t *data = NULL;
  size_t size = 0;
  if (input->descriptor == PERFDATA_NO_DESCRIPTOR)
    size = peek_reader(input, wanted, &data);
  else if (!peek_descriptor(input, wanted, &data, &size))
    return false;
  uint64_t left = input->end > input->offset ? input->end - input->offset : 0;
  size = size < PERFDATA_WINDOW ? size : PERFDATA_WINDOW;
  *bytes = cursor_over(data, size < left ? size : (size_t)left, bytes->big_endian);
  return true;
}

void perfdata_input_skip(PerfInput *input, uint64_t size) {
  uint64_t room = INT64_MAX - input->offset;
  size = size < room ? size : room;
  input->offset += size;
  input->skipping += size;
}

void perfdata_input_release(PerfInput *input) {
  free(input->window);
  input->window = NULL;
  input->window_size = 0;
}
