#include "sources/perfdata/scan.h"

#include <errno.h>
#include <zstd_errors.h>

static bool damaged(PerfScanner *scanner, const PerfRecord *record) {
  return error_set(&scanner->error, GCM_BAD_INPUT,
                   "a record has type %u and size %u; the file is damaged", record->type,
                   record->size);
}

static bool filter_unpacked(PerfScanner *scanner) {
  Cursor records = cursor_over(scanner->unpacked, scanner->unpacked_size, scanner->big_endian);
  for (;;) {
    PerfRecord record;
    if (!perfdata_prefilter(&scanner->prefilter, &records, NULL))
      return false;
    RecordState state = perfdata_peek_record(records, &record);
    if (state == RECORD_DAMAGED || record.type == RECORD_COMPRESSED ||
        record.type == RECORD_COMPRESSED2)
      return damaged(scanner, &record);
    if (state == RECORD_PARTIAL)
      break;
    cursor_skip(&records, record.size);
  }
  scanner->unpacked_size = cursor_left(&records);
  memmove(scanner->unpacked, records.at, scanner->unpacked_size);
  return true;
}

/* All compressed records of a file are one zstd stream, and records straddle its pieces. */
static bool unpack(PerfScanner *scanner, const PerfRecord *record) {
  Cursor body = perfdata_record_body(record);
  if (record->type == RECORD_COMPRESSED2)
    body = cursor_slice(&body, cursor_u64(&body));
  if (body.failed)
    return damaged(scanner, record);
  if ((!scanner->zstd && !(scanner->zstd = ZSTD_createDStream())) ||
      (!scanner->unpacked && !(scanner->unpacked = malloc(PERFDATA_WINDOW))))
    return error_no_memory(&scanner->error);
  ZSTD_inBuffer in = {body.at, cursor_left(&body), 0};
  for (size_t total = 0; total <= PERFDATA_UNPACKED_LIMIT;) {
    ZSTD_outBuffer out = {scanner->unpacked, PERFDATA_WINDOW, scanner->unpacked_size};
    size_t status = ZSTD_decompressStream(scanner->zstd, &out, &in);
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
      return error_no_memory(&scanner->error);
    if (ZSTD_isError(status))
      return error_set(&scanner->error, GCM_BAD_INPUT, "cannot unpack a compressed record: %s",
                       ZSTD_getErrorName(status));
    total += out.pos - scanner->unpacked_size;
    scanner->unpacked_size = out.pos;
    if (!filter_unpacked(scanner))
      return false;
    if (in.pos == in.size && out.pos < out.size)
      return true;
  }
  return error_set(&scanner->error, GCM_BAD_INPUT,
                   "a compressed record unpacks to more than the limit of %d MiB",
                   PERFDATA_UNPACKED_LIMIT >> 20);
}

static bool take_own_record(PerfScanner *scanner, PerfInput *input, const PerfRecord *record) {
  if (record->type == RECORD_ATTR && input->offset >= scanner->described_until)
    return error_set(&scanner->error, GCM_BAD_INPUT,
                     "an event is described after the first samples; if recordings were joined end "
                     "to end, give them as separate files");
  if ((record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2) &&
      !unpack(scanner, record))
    return false;
  perfdata_input_skip(input, record->size);
  perfdata_input_skip(input, perfdata_record_appendix(record));
  /* The rounds of one file of a directory say nothing about the others. */
  if (record->type == RECORD_FINISHED_ROUND && scanner->inputs.count == 1) {
    scanner->settled = scanner->round_last;
    scanner->round_last = scanner->prefilter.last;
    scanner->round_offset = input->offset;
  }
  return true;
}

/* Gives SCAN_IDLE when the input has no further whole record. */
static PerfScanState scan_window(PerfScanner *scanner, PerfInput *input) {
  Cursor window = {.big_endian = scanner->big_endian};
  PerfRecord record = {.size = RECORD_HEADER_SIZE};
  RecordState state = RECORD_PARTIAL;
  for (size_t wanted = 0; state == RECORD_PARTIAL && wanted < record.size;) {
    wanted = record.size;
    if (!perfdata_input_peek(input, wanted, &window)) {
      errno == ENOMEM ? error_no_memory(&scanner->error)
                      : error_set(&scanner->error, GCM_BAD_INPUT, "%s", strerror(errno));
      return SCAN_FAILED;
    }
    state = perfdata_peek_record(window, &record);
  }
  /* A machine that crashes leaves zeros where the last blocks were to go. */
  bool blank =
      state == RECORD_DAMAGED && !record.type && !record.size && input->end == PERFDATA_OPEN_END;
  if (state == RECORD_PARTIAL || blank) {
    input->cut = cursor_left(&window) || input->skipping || scanner->unpacked_size ||
                 (input->end != PERFDATA_OPEN_END && input->offset != input->end);
    return SCAN_IDLE;
  }
  bool done;
  if (state == RECORD_DAMAGED) {
    done = damaged(scanner, &record);
  } else if (record.type >= RECORD_KERNEL_TYPES && record.type != RECORD_BUILD_ID) {
    done = take_own_record(scanner, input, &record);
  } else {
    done = perfdata_prefilter(&scanner->prefilter, &window, input);
    perfdata_input_skip(input, (size_t)(window.at - record.bytes));
  }
  return done ? SCAN_MORE : SCAN_FAILED;
}

/* A recorder with nothing to write ends no further round, which would hold back the last one. */
static PerfScanState wait_for_more(PerfScanner *scanner, const PerfInput *input) {
  if (!input->cut && input->offset == scanner->idle_offset &&
      input->offset == scanner->round_offset)
    scanner->settled = scanner->round_last;
  scanner->idle_offset = input->offset;
  return SCAN_IDLE;
}

static PerfScanState finish_input(PerfScanner *scanner, PerfInput *input) {
  perfdata_input_release(input);
  if (scanner->current + 1 == scanner->inputs.count) {
    scanner->settled = INT64_MAX;
    return SCAN_END;
  }
  scanner->current++;
  scanner->unpacked_size = 0;
  if (scanner->zstd)
    ZSTD_DCtx_reset(scanner->zstd, ZSTD_reset_session_only);
  return SCAN_MORE;
}

static bool stretch_is_over(const PerfScanner *scanner, size_t input, uint64_t start) {
  return scanner->current != input || scanner->round_offset > start ||
         scanner->inputs.items[input].offset - start > PERFDATA_STRETCH_SIZE;
}

PerfStretch perfdata_scan(PerfScanner *scanner) {
  size_t first_input = scanner->current;
  uint64_t start = scanner->inputs.items[first_input].offset;
  PerfScanState state = SCAN_MORE;
  while (state == SCAN_MORE && !stretch_is_over(scanner, first_input, start)) {
    PerfInput *input = &scanner->inputs.items[scanner->current];
    state = scan_window(scanner, input);
    if (state == SCAN_IDLE)
      state = scanner->follow && input->end == PERFDATA_OPEN_END && scanner->inputs.count == 1
                  ? wait_for_more(scanner, input)
                  : finish_input(scanner, input);
  }
  PerfPrefilter *prefilter = &scanner->prefilter;
  PerfProgress progress = {prefilter->last, scanner->current,
                           scanner->inputs.items[scanner->current].offset};
  PerfStretch stretch = {state, prefilter->segments, scanner->settled, prefilter->first, progress};
  prefilter->segments = NULL;
  return stretch;
}

void perfdata_scanner_free(PerfScanner *scanner) {
  for (size_t i = 0; i < scanner->inputs.count; i++)
    perfdata_input_release(&scanner->inputs.items[i]);
  array_free(&scanner->inputs);
  perfdata_prefilter_free(&scanner->prefilter);
  ZSTD_freeDStream(scanner->zstd);
  free(scanner->unpacked);
}
