#include "symbols/listings.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/cursor.h"

/* Longer lines are cut, and further ones left out. */
enum { LINE_LIMIT = 4096, LINE_COUNT_LIMIT = 1 << 23 };

typedef bool (*LineReader)(char *line, void *context);

/* Closes the descriptor. */
static bool read_lines(int descriptor, LineReader read_line, void *context) {
  FILE *file = fdopen(descriptor, "r");
  if (!file) {
    close(descriptor);
    return false;
  }
  char line[LINE_LIMIT];
  bool done = true;
  bool continued = false;
  for (size_t count = 0; done && count < LINE_COUNT_LIMIT && fgets(line, sizeof line, file);
       count++) {
    done = continued || read_line(line, context);
    continued = !strchr(line, '\n');
  }
  fclose(file);
  return done;
}

static bool note_module(Kallsyms *kallsyms, const char *name, uint64_t address) {
  const char *module = intern(&kallsyms->modules, name, strcspn(name, "\r\n"));
  if (!module)
    return false;
  uint64_t lowest = map_get(&kallsyms->module_starts, (uintptr_t)module);
  return (lowest && lowest < address) ||
         map_put(&kallsyms->module_starts, (uintptr_t)module, address);
}

/* "ffffffff81000000 T _text", and then "\t[module]" for a module's. */
static bool read_kernel_line(char *line, void *context) {
  enum { LONGEST_FUNCTION = 1 << 20 };
  Kallsyms *kallsyms = context;
  char *rest;
  uint64_t address = strtoull(line, &rest, 16);
  if (!address || rest[0] != ' ' || !rest[1] || !strchr("tTwW", rest[1]) || rest[2] != ' ')
    return true;
  Symbol symbol = {
      .start = address,
      .end = address > UINT64_MAX - LONGEST_FUNCTION ? UINT64_MAX : address + LONGEST_FUNCTION,
      .name = rest + 3,
      .rank = symbol_alias_rank(rest + 3, rest[1] == 'T', rest[1] == 'W'),
      .open_ended = true,
  };
  const char *module = strchr(symbol.name, '[');
  return symbol_table_add(&kallsyms->table, symbol, strcspn(symbol.name, " \t\r\n")) &&
         (!module || note_module(kallsyms, module, address));
}

/* "START SIZE NAME", in hex. Code that is compiled later replaces what was at its address. */
static bool read_jit_line(char *line, void *context) {
  SymbolTable *table = context;
  char *rest;
  uint64_t address = strtoull(line, &rest, 16);
  uint64_t size = strtoull(rest, &rest, 16);
  Symbol symbol = {.start = address,
                   .end = address + size,
                   .name = rest + strspn(rest, " \t"),
                   .rank = (uint32_t)table->symbols.count};
  size_t length = strcspn(symbol.name, "\r\n");
  return !size || !length || symbol.name == rest || symbol_table_add(table, symbol, length);
}

/* The running kernel's files have no size, which symbol_file_open takes for a warning sign. */
static int open_kernel_file(const Recording *recording, const char *path) {
  if (!recording->symfs)
    return open(path, O_RDONLY | O_CLOEXEC);
  SymbolFile file;
  return symbol_file_open(&file, "%s%s", recording->symfs, path) ? file.descriptor : -1;
}

static void read_kernel_build_id(const Recording *recording, BuildId build_id) {
  int descriptor = open_kernel_file(recording, "/sys/kernel/notes");
  if (descriptor < 0)
    return;
  uint8_t bytes[4096];
  ssize_t size = read(descriptor, bytes, sizeof bytes);
  close(descriptor);
  Cursor notes = cursor_over(bytes, size > 0 ? (size_t)size : 0, HOST_IS_BIG_ENDIAN);
  while (cursor_left(&notes)) {
    uint64_t owner_size = cursor_u32(&notes);
    uint64_t content_size = cursor_u32(&notes);
    uint32_t type = cursor_u32(&notes);
    const uint8_t *owner = cursor_take(&notes, (owner_size + 3) / 4 * 4);
    const uint8_t *content = cursor_take(&notes, (content_size + 3) / 4 * 4);
    if (!notes.failed && type == NT_GNU_BUILD_ID && owner_size == 4 && memcmp(owner, "GNU", 4) == 0)
      build_id_spell(build_id, content, (size_t)content_size);
  }
}

bool kallsyms_read(Recording *recording, Kallsyms *kallsyms) {
  if (kallsyms->read)
    return true;
  kallsyms->read = true;
  int descriptor = open_kernel_file(recording, "/proc/kallsyms");
  kallsyms->readable = descriptor >= 0;
  if ((kallsyms->readable && !read_lines(descriptor, read_kernel_line, kallsyms)) ||
      !symbol_table_seal(&kallsyms->table))
    return false;
  read_kernel_build_id(recording, kallsyms->build_id);
  for (size_t i = 0; i < kallsyms->table.symbols.count; i++) {
    const Symbol *symbol = &kallsyms->table.symbols.items[i];
    if (strcmp(symbol->name, "_text") == 0 ||
        (!kallsyms->text && strcmp(symbol->name, "_stext") == 0))
      kallsyms->text = symbol->start;
  }
  return true;
}

void kallsyms_free(Kallsyms *kallsyms) {
  symbol_table_free(&kallsyms->table);
  interner_free(&kallsyms->modules);
  map_free(&kallsyms->module_starts);
}

/* From boot to boot the kernel moves as a whole. A copy under --symfs is taken on trust. */
static bool kernel_fits(const Recording *recording, const Kallsyms *kallsyms, const Module *kernel,
                        uint64_t *shift) {
  *shift = kernel->start && kallsyms->text ? kallsyms->text - kernel->start : 0;
  if (kernel->build_id && kallsyms->build_id[0])
    return build_id_matches(kernel->build_id, kallsyms->build_id);
  return recording->symfs || (kernel->start && kernel->start == kallsyms->text);
}

/* A module must still be where it was loaded. */
static bool module_fits(const Kallsyms *kallsyms, const Module *module) {
  enum { PAGE = 4096 };
  const char *name = intern_find(&kallsyms->modules, module->path, strlen(module->path));
  return name && map_get(&kallsyms->module_starts, (uintptr_t)name) - module->start < PAGE;
}

bool kallsyms_fit(Recording *recording, const Kallsyms *kallsyms, const Module *module,
                  uint64_t *shift) {
  static const char KERNEL[] = "[kernel.kallsyms]";
  bool fits = strncmp(module->path, KERNEL, sizeof KERNEL - 1) == 0
                  ? kernel_fits(recording, kallsyms, module, shift)
                  : module_fits(kallsyms, module);
  if (kallsyms->readable && !kallsyms->table.symbols.count)
    recording_warn(recording, "kernel frames have no names, as /proc/kallsyms hides its addresses; "
                              "run as root or lower kernel.kptr_restrict");
  else if (!fits || !kallsyms->readable)
    recording_warn(recording, "some kernel frames have no names, as they are of another kernel or "
                              "boot; copy its /proc/kallsyms to DIR/proc/ and give --symfs DIR");
  return fits;
}

static bool open_perf_map(const Recording *recording, int32_t pid, SymbolFile *file) {
  for (size_t i = 0; i < recording->sources.count; i++) {
    const char *trace = recording->sources.items[i]->file;
    const char *slash = strrchr(trace, '/');
    if (symbol_file_open(file, "%.*sperf-%d.map", slash ? (int)(slash + 1 - trace) : 0, trace, pid))
      return true;
  }
  return symbol_file_open(file, "%s/tmp/perf-%d.map", symbol_root(recording), pid);
}

bool perf_map_read(Recording *recording, int32_t pid, FileTables *tables, SymbolTable **table) {
  SymbolFile file;
  if (!open_perf_map(recording, pid, &file))
    return true;
  return (*table = file_tables_get(tables, &file)) != NULL &&
         ((*table)->sealed ||
          (read_lines(file.descriptor, read_jit_line, *table) && symbol_table_seal(*table)));
}
