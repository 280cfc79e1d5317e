#include "symbols/binary.h"

#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { SEGMENT_LIMIT = 64 };

typedef struct Binary {
  Recording *recording;
  const Libdw *libdw;
  const Module *module;
  SymbolFile file;
  BuildId build_id;
  GElf_Phdr segments[SEGMENT_LIMIT]; /* those with code */
  size_t segment_count;
  bool met_other_build;
} Binary;

/* NULL unless it is an ELF file. */
static Elf *begin_elf(const Libdw *libdw, const SymbolFile *file, BuildId build_id) {
  Elf *elf = libdw->elf_begin(file->descriptor, ELF_C_READ, NULL);
  if (elf && libdw->elf_kind(elf) != ELF_K_ELF) {
    libdw->elf_end(elf);
    elf = NULL;
  }
  const void *bytes = NULL;
  ssize_t size = elf ? libdw->dwelf_elf_gnu_build_id(elf, &bytes) : 0;
  build_id_spell(build_id, bytes, size > 0 ? (size_t)size : 0);
  return elf;
}

static void read_segments(Binary *binary, Elf *elf) {
  size_t count = 0;
  binary->libdw->elf_getphdrnum(elf, &count);
  for (size_t i = 0; i < count && i < INT_MAX && binary->segment_count < SEGMENT_LIMIT; i++) {
    GElf_Phdr *segment = &binary->segments[binary->segment_count];
    if (!binary->libdw->gelf_getphdr(elf, (int)i, segment))
      break;
    binary->segment_count += segment->p_type == PT_LOAD && segment->p_flags & PF_X;
  }
}

/* Keeps the opened file if it is the one that was recorded. */
static bool accept_binary(Binary *binary) {
  const char *recorded = binary->module->build_id;
  Elf *elf = begin_elf(binary->libdw, &binary->file, binary->build_id);
  bool accepted = elf && (!recorded || build_id_matches(recorded, binary->build_id));
  binary->met_other_build |= elf && !accepted;
  if (accepted)
    read_segments(binary, elf);
  binary->libdw->elf_end(elf);
  if (!accepted)
    close(binary->file.descriptor);
  return accepted;
}

static bool find_binary(Binary *binary) {
  const char *root = symbol_root(binary->recording);
  const char *path = binary->module->path;
  const char *id = binary->module->build_id;
  SymbolFile *file = &binary->file;
  if (path[0] == '/' && symbol_file_open(file, "%s%s", root, path) && accept_binary(binary))
    return true;
  if (path[0] == '/' && root[0] && symbol_file_open(file, "%s%s", root, strrchr(path, '/')) &&
      accept_binary(binary))
    return true;
  if (!id || strlen(id) < 3 || id[strspn(id, "0123456789abcdef")])
    return false;
  /* perf's cache, which `perf record` fills and `perf archive` carries to other machines. */
  const char *home = root[0] ? root : getenv("HOME");
  const char *leaf = strcmp(path, "[vdso]") == 0 ? "vdso" : "elf";
  return home && symbol_file_open(file, "%s/.debug/.build-id/%.2s/%s/%s", home, id, id + 2, leaf) &&
         accept_binary(binary);
}

static uint32_t checksum_of(const SymbolFile *file) {
  uLong checksum = crc32(0, NULL, 0);
  Bytef block[16 * 1024];
  ssize_t size;
  for (off_t at = 0; (size = pread(file->descriptor, block, sizeof block, at)) > 0; at += size)
    checksum = crc32(checksum, block, (uInt)size);
  return (uint32_t)checksum;
}

static bool accept_debug_file(const Binary *binary, const SymbolFile *file, uint32_t checksum) {
  BuildId build_id;
  Elf *elf = begin_elf(binary->libdw, file, build_id);
  bool accepted = elf && strcmp(file->path, binary->file.path) != 0 &&
                  strcmp(build_id, binary->build_id) == 0 &&
                  (build_id[0] || checksum_of(file) == checksum);
  binary->libdw->elf_end(elf);
  if (!accepted)
    close(file->descriptor);
  return accepted;
}

/* Where gdb looks. libdw's own search would also ask debuginfod servers. */
static int find_debug_file(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word checksum, char **found) {
  (void)module, (void)name, (void)base, (void)found;
  const Binary *binary = *context;
  const char *root = symbol_root(binary->recording);
  const char *id = binary->build_id;
  SymbolFile file;
  if (id[0] &&
      symbol_file_open(&file, "%s/usr/lib/debug/.build-id/%.2s/%s.debug", root, id, id + 2) &&
      accept_debug_file(binary, &file, checksum))
    return file.descriptor;
  const char *recorded = binary->module->path;
  if (!link || recorded[0] != '/')
    return -1;
  int beside = (int)(strrchr(path, '/') - path);
  int mirrored = (int)(strrchr(recorded, '/') - recorded);
  bool opened =
      (symbol_file_open(&file, "%.*s/%s", beside, path, link) &&
       accept_debug_file(binary, &file, checksum)) ||
      (symbol_file_open(&file, "%.*s/.debug/%s", beside, path, link) &&
       accept_debug_file(binary, &file, checksum)) ||
      (symbol_file_open(&file, "%s/usr/lib/debug%.*s/%s", root, mirrored, recorded, link) &&
       accept_debug_file(binary, &file, checksum));
  return opened ? file.descriptor : -1;
}

static const GElf_Phdr *segment_at(const Binary *binary, uint64_t address) {
  for (size_t i = 0; i < binary->segment_count; i++)
    if (address - binary->segments[i].p_vaddr < binary->segments[i].p_filesz)
      return &binary->segments[i];
  return NULL;
}

static bool add_symbol(const Binary *binary, Dwfl_Module *module, int index, SymbolTable *table) {
  const Libdw *libdw = binary->libdw;
  GElf_Sym entry;
  GElf_Addr address;
  GElf_Word section_index;
  Elf *elf;
  const char *name =
      libdw->dwfl_module_getsym_info(module, index, &entry, &address, &section_index, &elf, NULL);
  /* ARM marks stretches of code and data with symbols such as $x. */
  if (!name || !name[0] || name[0] == '$' || section_index == SHN_UNDEF)
    return true;
  unsigned type = GELF_ST_TYPE(entry.st_info);
  const GElf_Phdr *segment = segment_at(binary, address);
  if (!segment || (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE))
    return true;
  uint64_t size = entry.st_size;
  GElf_Shdr section;
  if (!size && libdw->gelf_getshdr(libdw->elf_getscn(elf, section_index), &section) &&
      address - section.sh_addr < section.sh_size)
    size = section.sh_addr + section.sh_size - address;
  unsigned binding = GELF_ST_BIND(entry.st_info);
  Symbol symbol = {
      .start = address - segment->p_vaddr + segment->p_offset,
      .name = name,
      .rank = entry.st_size
                  ? 1 + symbol_alias_rank(name, binding == STB_GLOBAL, binding == STB_WEAK)
                  : 0,
      .open_ended = !entry.st_size,
  };
  symbol.end = symbol.start + size;
  return symbol_table_add(table, symbol, strcspn(name, "@"));
}

/* Closes the binary's file. */
static bool add_symbols(Binary *binary, SymbolTable *table) {
  static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file};
  const Libdw *libdw = binary->libdw;
  Dwfl *session = libdw->dwfl_begin(&callbacks);
  const SymbolFile *file = &binary->file;
  Dwfl_Module *reported =
      session ? libdw->dwfl_report_elf(session, file->path, file->path, file->descriptor, 0, true)
              : NULL;
  bool done = session != NULL;
  if (reported) {
    void **context;
    libdw->dwfl_module_info(reported, &context, NULL, NULL, NULL, NULL, NULL, NULL);
    *context = binary;
    int count = libdw->dwfl_module_getsymtab(reported);
    for (int i = 1; done && i < count; i++)
      done = add_symbol(binary, reported, i, table);
  } else {
    close(file->descriptor);
  }
  libdw->dwfl_end(session);
  return done;
}

bool binary_read_symbols(Recording *recording, const Libdw *libdw, const Module *module,
                         FileTables *tables, SymbolTable **table) {
  Binary binary = {.recording = recording, .libdw = libdw, .module = module};
  if (find_binary(&binary))
    return (*table = file_tables_get(tables, &binary.file)) != NULL &&
           ((*table)->sealed || (add_symbols(&binary, *table) && symbol_table_seal(*table)));
  if (binary.met_other_build)
    recording_warn(recording,
                   "%s is not the build that was recorded (build id %s), so its frames have no "
                   "names; put that build under --symfs",
                   module->path, module->build_id);
  return true;
}
