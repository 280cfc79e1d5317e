#include "sources/perfdata/spaces.h"
#include "base/text.h"

#include <stdio.h>

#define KERNEL_PATH "[kernel.kallsyms]"
/* What follows this mark is a cookie for a later record, not an address. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

enum {
  KERNEL_PID = -1,
  BUILD_ID_SIZE = 20,
  MISC_MMAP_HAS_BUILD_ID = 1 << 14,
  MISC_BUILD_ID_HAS_SIZE = 1 << 15,
};

typedef struct Mapping {
  uint64_t start;
  uint64_t end;
  uint64_t bias; /* from an address to a frame's offset */
  const char *path;
  const char *build_id;
  ModuleKind kind;
  uint64_t text_start;
  const Module *module; /* made on first use */
} Mapping;

/* Mappings are in address order, without overlaps. A child shares those of its parent until either
 * maps something. */
typedef struct Space {
  ARRAY(Mapping) mappings;
  size_t users;
} Space;

static Space *space_of(const PerfSpaces *spaces, int32_t pid) {
  return map_get_pointer(&spaces->by_pid, (uint32_t)pid);
}

static void release(PerfSpaces *spaces, Space *space) {
  if (space && --space->users == 0) {
    spaces->mapping_count -= space->mappings.count;
    array_free(&space->mappings);
    free(space);
  }
}

void perfdata_spaces_forget(PerfSpaces *spaces, int32_t pid) {
  release(spaces, space_of(spaces, pid));
  map_remove(&spaces->by_pid, (uint32_t)pid);
}

static bool assign(PerfSpaces *spaces, int32_t pid, Space *space) {
  space->users++;
  perfdata_spaces_forget(spaces, pid);
  if (map_put_pointer(&spaces->by_pid, (uint32_t)pid, space))
    return true;
  release(spaces, space);
  return false;
}

bool perfdata_spaces_fork(PerfSpaces *spaces, int32_t parent, int32_t child) {
  Space *space = space_of(spaces, parent);
  if (!space)
    perfdata_spaces_forget(spaces, child);
  return !space || assign(spaces, child, space) || source_no_memory(spaces->source);
}

/* Returns mappings that this process shares with no other, with room for one that splits another.
 */
static Space *space_to_change(PerfSpaces *spaces, int32_t pid) {
  Space *shared = space_of(spaces, pid);
  if (shared && shared->users == 1)
    return array_reserve(&shared->mappings, 2) ? shared : NULL;
  size_t count = shared ? shared->mappings.count : 0;
  Space *own = calloc(1, sizeof *own);
  Mapping *items = own ? calloc(count + 2, sizeof *items) : NULL;
  if (!items) {
    free(own);
    return NULL;
  }
  if (count)
    memcpy(items, shared->mappings.items, count * sizeof *items);
  *own = (Space){.mappings = {items, count, count + 2}};
  spaces->mapping_count += count;
  return assign(spaces, pid, own) ? own : NULL;
}

static size_t first_ending_after(const Space *space, uint64_t address) {
  size_t low = 0, high = space->mappings.count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (space->mappings.items[middle].end > address)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

/* perf records no unmapping: a mapping replaces whatever it covers. */
static void insert(PerfSpaces *spaces, Space *space, const Mapping *mapping) {
  Mapping *items = space->mappings.items, pieces[3];
  size_t from = first_ending_after(space, mapping->start), to = from, count = 0;
  while (to < space->mappings.count && items[to].start < mapping->end)
    to++;
  if (from < to && items[from].start < mapping->start) {
    pieces[count] = items[from];
    pieces[count++].end = mapping->start;
  }
  pieces[count++] = *mapping;
  if (from < to && items[to - 1].end > mapping->end) {
    pieces[count] = items[to - 1];
    pieces[count++].start = mapping->end;
  }
  memmove(items + from + count, items + to, (space->mappings.count - to) * sizeof *items);
  memcpy(items + from, pieces, count * sizeof *items);
  space->mappings.count += count - (to - from);
  spaces->mapping_count += count - (to - from);
}

static const char *intern_build_id(PerfSpaces *spaces, const uint8_t *bytes, size_t size) {
  char hex[2 * BUILD_ID_SIZE + 1] = "";
  for (size_t i = 0; i < size && i < BUILD_ID_SIZE; i++)
    snprintf(hex + 2 * i, 3, "%02x", bytes[i]);
  return intern_string(&spaces->source->recording->strings, hex);
}

static const char *intern_path(PerfSpaces *spaces, Cursor rest) {
  const char *path = (const char *)rest.at;
  return intern(&spaces->source->recording->strings, path, strnlen(path, cursor_left(&rest)));
}

bool perfdata_spaces_add_build_id(PerfSpaces *spaces, const PerfRecord *record) {
  Cursor body = perfdata_record_body(record);
  cursor_u32(&body);
  const uint8_t *bytes = cursor_take(&body, BUILD_ID_SIZE + 4);
  if (!bytes)
    return true;
  size_t size = record->misc & MISC_BUILD_ID_HAS_SIZE ? bytes[BUILD_ID_SIZE] : BUILD_ID_SIZE;
  const char *id = intern_build_id(spaces, bytes, size), *path = intern_path(spaces, body);
  return (id && path && map_put_pointer(&spaces->build_ids, (uintptr_t)path, id)) ||
         source_no_memory(spaces->source);
}

static bool is_anonymous(const char *path) {
  static const char *const prefixes[] = {
      "//anon", "/dev/zero", "/anon_hugepage", "/memfd:", "/SYSV", "[anon", "[heap]", "[stack"};
  for (size_t i = 0; i < COUNT_OF(prefixes); i++)
    if (starts_with(path, prefixes[i]))
      return true;
  return false;
}

/* "/lib/modules/…/nf-nat.ko.xz" is "[nf_nat]", as in kallsyms. */
static const char *kernel_module_name(Interner *strings, const char *path) {
  if (starts_with(path, KERNEL_PATH))
    return intern_string(strings, KERNEL_PATH);
  if (*path != '/')
    return path;
  char name[128];
  const char *base = strrchr(path, '/') + 1;
  snprintf(name, sizeof name, "[%.*s]", (int)strcspn(base, "."), base);
  for (char *dash = strchr(name, '-'); dash; dash = strchr(dash, '-'))
    *dash = '_';
  return intern_string(strings, name);
}

static void classify(Mapping *mapping, bool kernel, uint64_t file_offset) {
  mapping->kind = kernel ? MODULE_KERNEL : is_anonymous(mapping->path) ? MODULE_JIT : MODULE_FILE;
  if (mapping->kind == MODULE_FILE)
    mapping->bias = file_offset - mapping->start;
  /* The kernel's own record gives the address of _text in place of a file offset. */
  if (kernel)
    mapping->text_start = starts_with(mapping->path, KERNEL_PATH) ? file_offset : mapping->start;
}

bool perfdata_spaces_map(PerfSpaces *spaces, const PerfRecord *record) {
  Cursor body = perfdata_record_body(record);
  int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
  int32_t pid = (int32_t)cursor_u32(&body);
  cursor_u32(&body);
  Mapping mapping = {.start = cursor_u64(&body)};
  if (__builtin_add_overflow(mapping.start, cursor_u64(&body), &mapping.end))
    mapping.end = UINT64_MAX;
  uint64_t file_offset = cursor_u64(&body);
  const uint8_t *identity = record->type == PERF_RECORD_MMAP2 ? cursor_take(&body, 32) : NULL;
  if (body.failed || mapping.end == mapping.start || record->misc & PERF_RECORD_MISC_MMAP_DATA ||
      mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
    return true;
  bool has_build_id = identity && record->misc & MISC_MMAP_HAS_BUILD_ID && identity[0];
  mapping.build_id = has_build_id ? intern_build_id(spaces, identity + 4, identity[0]) : NULL;
  mapping.path = intern_path(spaces, body);
  bool kernel = mode == PERF_RECORD_MISC_KERNEL;
  Space *space = space_to_change(spaces, kernel ? KERNEL_PID : pid);
  if (!space || !mapping.path || (has_build_id && !mapping.build_id))
    return source_no_memory(spaces->source);
  classify(&mapping, kernel, file_offset);
  if (space->mappings.count < PERFDATA_MAPPING_LIMIT)
    insert(spaces, space, &mapping);
  else
    source_warn(spaces->source,
                "process %d has more mappings than the limit of %d; later ones are left out", pid,
                PERFDATA_MAPPING_LIMIT);
  return spaces->mapping_count <= PERFDATA_ALL_MAPPINGS_LIMIT ||
         error_set(&spaces->source->recording->error, GCM_BAD_INPUT,
                   "%s: its processes have more than the limit of %d mappings; record fewer",
                   spaces->source->path, PERFDATA_ALL_MAPPINGS_LIMIT);
}

static const Module *make_module(PerfSpaces *spaces, const Mapping *mapping, int32_t pid) {
  Recording *recording = spaces->source->recording;
  Module module = {.path = mapping->path,
                   .build_id = mapping->build_id,
                   .kind = mapping->kind,
                   .pid = mapping->kind == MODULE_JIT ? pid : 0,
                   .start = mapping->text_start};
  if (mapping->kind == MODULE_KERNEL &&
      !(module.path = kernel_module_name(&recording->strings, mapping->path)))
    return NULL;
  if (!module.build_id)
    module.build_id = map_get_pointer(&spaces->build_ids, (uintptr_t)mapping->path);
  if (!module.build_id)
    module.build_id = map_get_pointer(&spaces->build_ids, (uintptr_t)module.path);
  return stacks_module(&recording->stacks, &module);
}

static bool add_frame(PerfSpaces *spaces, Space *space, int32_t pid, uint64_t address) {
  Frame frame = {.offset = address};
  size_t index = space ? first_ending_after(space, address) : 0;
  if (space && index < space->mappings.count && space->mappings.items[index].start <= address) {
    Mapping *mapping = &space->mappings.items[index];
    if (!mapping->module || (mapping->kind == MODULE_JIT && mapping->module->pid != pid))
      mapping->module = make_module(spaces, mapping, pid);
    if (!mapping->module)
      return false;
    frame = (Frame){.module = mapping->module, .offset = address + mapping->bias};
  }
  return array_push(&spaces->frames, frame);
}

const Stack *perfdata_spaces_stack(PerfSpaces *spaces, int32_t pid, int mode, Cursor chain) {
  /* The addresses of a hypervisor or a guest mean nothing in the process that runs it. */
  Space *space = mode >= PERF_RECORD_MISC_HYPERVISOR
                     ? NULL
                     : space_of(spaces, mode == PERF_RECORD_MISC_KERNEL ? KERNEL_PID : pid);
  bool added = true;
  spaces->frames.count = 0;
  while (added && cursor_left(&chain) >= 8) {
    uint64_t address = cursor_u64(&chain);
    if (address == CONTEXT_USER_DEFERRED)
      break;
    if (address == (uint64_t)PERF_CONTEXT_KERNEL)
      space = space_of(spaces, KERNEL_PID);
    else if (address >= (uint64_t)PERF_CONTEXT_MAX)
      space = address == (uint64_t)PERF_CONTEXT_USER && pid != KERNEL_PID ? space_of(spaces, pid)
                                                                          : NULL;
    else if (address)
      added = add_frame(spaces, space, pid, address);
  }
  if (added && !spaces->frames.count)
    return NULL;
  Stacks *stacks = &spaces->source->recording->stacks;
  const Stack *stack =
      added ? stacks_intern(stacks, spaces->frames.items, spaces->frames.count) : NULL;
  if (!stack)
    source_no_memory(spaces->source);
  return stack;
}

void perfdata_spaces_free(PerfSpaces *spaces) {
  for (size_t i = 0; i < spaces->by_pid.capacity; i++)
    release(spaces, (Space *)(uintptr_t)spaces->by_pid.slots[i].value);
  map_free(&spaces->by_pid);
  map_free(&spaces->build_ids);
  array_free(&spaces->frames);
}
