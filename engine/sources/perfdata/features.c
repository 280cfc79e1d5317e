/* The optional parts of the header, of which gcm needs few. */
#include "sources/perfdata/header.h"

enum { EVENT_UPDATE_NAME = 2, WALL_CLOCK_ERROR_NS = 1000 };

static bool read_tracing_data(PerfHeader *header, Cursor *bytes) {
  TraceFormats *formats = &header->formats;
  tracefmt_read_start(formats, bytes);
  return tracefmt_read_headers(formats, bytes) && tracefmt_read_ftrace(formats, bytes) &&
         tracefmt_read_systems(formats, bytes);
}

/* These are laid out as records, but have no type. */
static bool read_build_ids(PerfHeader *header, Cursor *bytes) {
  while (cursor_left(bytes)) {
    PerfRecord record;
    perfdata_peek_record(*bytes, &record);
    if (record.size < RECORD_HEADER_SIZE)
      cursor_fail(bytes);
    if (cursor_skip(bytes, record.size) && !perfdata_spaces_add_build_id(&header->spaces, &record))
      return false;
  }
  return true;
}

static bool name_attr(PerfHeader *header, PerfAttr *attr, Cursor text) {
  size_t size = strnlen((const char *)text.at, cursor_left(&text));
  if (!attr || !size)
    return true;
  attr->name = arena_copy(&header->attrs.arena, text.at, size);
  return attr->name || source_no_memory(header->source);
}

static bool read_event_names(PerfHeader *header, Cursor *bytes) {
  const PerfAttrs *attrs = &header->attrs;
  uint32_t count = cursor_u32(bytes), attr_size = cursor_u32(bytes);
  for (uint32_t i = 0; i < count && !bytes->failed; i++) {
    cursor_skip(bytes, attr_size);
    uint64_t id_count = cursor_u32(bytes);
    Cursor name = cursor_slice(bytes, cursor_u32(bytes));
    Cursor ids = cursor_slice(bytes, id_count * 8);
    PerfAttr *attr = id_count ? map_get_pointer(&attrs->by_id, cursor_u64(&ids)) : NULL;
    if (!attr && count == attrs->list.count)
      attr = attrs->list.items[i];
    if (!name_attr(header, attr, name))
      return false;
  }
  return true;
}

/* A reading of the wall clock, and one of the recording's clock right after it. */
static void read_clock_data(Source *source, Cursor *bytes) {
  cursor_skip(bytes, 8);
  int64_t wall = (int64_t)cursor_u64(bytes), own = (int64_t)cursor_u64(bytes);
  if (!bytes->failed && wall > 0 && own >= 0) {
    source->clock.to_unix = wall - own;
    source->clock.unix_error = WALL_CLOCK_ERROR_NS;
  }
}

static bool read_machine(PerfHeader *header, Cursor bytes) {
  Cursor name = cursor_slice(&bytes, cursor_u32(&bytes));
  Source *source = header->source;
  if (!cursor_left(&name))
    return true;
  source->machine = arena_copy(&header->attrs.arena, name.at, cursor_left(&name));
  return source->machine || source_no_memory(source);
}

bool perfdata_uses_feature(uint64_t feature) {
  return feature == FEATURE_ARCH || feature == FEATURE_TRACING_DATA ||
         feature == FEATURE_BUILD_ID || feature == FEATURE_EVENT_DESC ||
         feature == FEATURE_AUXTRACE || feature == FEATURE_STAT || feature == FEATURE_CLOCK_DATA;
}

bool perfdata_read_feature(PerfHeader *header, uint64_t feature, Cursor bytes, uint64_t offset) {
  const char *what = "the clock data";
  bool read = true;
  if (feature == FEATURE_TRACING_DATA) {
    what = "the tracepoint formats";
    read = read_tracing_data(header, &bytes);
  } else if (feature == FEATURE_BUILD_ID) {
    what = "the build ids";
    read = read_build_ids(header, &bytes);
  } else if (feature == FEATURE_EVENT_DESC) {
    what = "the event names";
    read = read_event_names(header, &bytes);
  } else if (feature == FEATURE_ARCH) {
    read = read_machine(header, bytes);
  } else if (feature == FEATURE_CLOCK_DATA) {
    read_clock_data(header->source, &bytes);
  } else if (feature == FEATURE_AUXTRACE) {
    source_warn(header->source, "its processor trace is not decoded; `perf inject --itrace` turns "
                                "it into samples");
  } else if (feature == FEATURE_STAT) {
    read = source_fail(header->source, offset,
                       "it holds the totals of `perf stat record`, not events; read it with "
                       "`perf stat report`, or count with `gcm stat`");
  }
  return read && (!bytes.failed ||
                  source_fail(header->source, offset, "cannot read %s; the file is damaged", what));
}

bool perfdata_read_header_record(PerfHeader *header, const PerfRecord *record, Cursor appendix,
                                 uint64_t offset) {
  Cursor body = perfdata_record_body(record);
  switch (record->type) {
  case RECORD_ATTR: {
    Cursor size =
        perfdata_record_from(record, RECORD_HEADER_SIZE + offsetof(struct perf_event_attr, size));
    Cursor attr = cursor_slice(&body, cursor_u32(&size));
    return perfdata_add_attr(&header->attrs, header->source, offset, attr, body);
  }
  case RECORD_TRACING_DATA:
    return perfdata_read_feature(header, FEATURE_TRACING_DATA, appendix, offset);
  case RECORD_AUXTRACE_INFO:
    return perfdata_read_feature(header, FEATURE_AUXTRACE, body, offset);
  case RECORD_STAT_CONFIG:
    return perfdata_read_feature(header, FEATURE_STAT, body, offset);
  case RECORD_FEATURE: {
    uint64_t feature = cursor_u64(&body);
    return perfdata_read_feature(header, feature, body, offset);
  }
  case RECORD_EVENT_UPDATE: {
    uint64_t what = cursor_u64(&body);
    PerfAttr *attr = map_get_pointer(&header->attrs.by_id, cursor_u64(&body));
    return what != EVENT_UPDATE_NAME || name_attr(header, attr, body);
  }
  default:
    return true;
  }
}
