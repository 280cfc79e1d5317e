#include "instruments/packing.h"

#include "base/cursor.h"

/* Texts that seldom repeat must not fill the dictionary, which never shrinks. */
enum { MOST_KNOWN_TEXTS = 1 << 14, LONGEST_KNOWN_TEXT = 256 };

static bool put_varint(Bytes *bytes, uint64_t number) {
  if (!array_reserve(bytes, VARINT_SIZE_LIMIT))
    return false;
  for (; number >= 0x80; number >>= 7)
    bytes->items[bytes->count++] = (uint8_t)(number | 0x80);
  bytes->items[bytes->count++] = (uint8_t)number;
  return true;
}

static bool put_tagged(Bytes *bytes, PackedTag tag, uint64_t number) {
  return array_push(bytes, (uint8_t)tag) && put_varint(bytes, number);
}

static bool pack_text(Packer *packer, Bytes *bytes, const char *text, size_t size) {
  const char *known = NULL;
  if (size <= LONGEST_KNOWN_TEXT && packer->texts.count < MOST_KNOWN_TEXTS)
    known = intern(&packer->known, text, size);
  else if (size <= LONGEST_KNOWN_TEXT)
    known = intern_find(&packer->known, text, size);
  if (!known)
    return put_tagged(bytes, PACKED_TEXT, size) && bytes_append(bytes, text, size);
  void **attached = interned_attachment(known);
  if (!*attached) {
    if (!array_push(&packer->texts, known))
      return false;
    *attached = (void *)(uintptr_t)packer->texts.count;
  }
  return put_tagged(bytes, PACKED_KNOWN_TEXT, (uintptr_t)*attached - 1);
}

bool pack_table(Bytes *bytes, size_t items, size_t pairs) {
  return put_tagged(bytes, PACKED_TABLE, items) && put_varint(bytes, pairs);
}

static bool pack_list(Packer *packer, Bytes *bytes, Value list) {
  bool packed = pack_table(bytes, list.size, 0);
  for (size_t i = 0; packed && i < list.size; i++)
    packed = pack_value(packer, bytes, list.items[i]);
  return packed;
}

static bool pack_record(Packer *packer, Bytes *bytes, Value record) {
  bool packed = pack_table(bytes, 0, record.size);
  for (size_t i = 0; packed && i < record.size; i++) {
    const Member *member = &record.members[i];
    packed = pack_text(packer, bytes, member->name, strlen(member->name)) &&
             pack_value(packer, bytes, member->value);
  }
  return packed;
}

bool pack_value(Packer *packer, Bytes *bytes, Value value) {
  uint64_t bits = (uint64_t)value.integer;
  switch (value.kind) {
  case VALUE_INTEGER:
    return put_tagged(bytes, PACKED_INTEGER, value.integer < 0 ? ~(bits << 1) : bits << 1);
  case VALUE_REAL:
    return array_push(bytes, PACKED_REAL) && bytes_append(bytes, &value.real, sizeof value.real);
  case VALUE_BOOLEAN:
    return array_push(bytes, bits ? PACKED_TRUE : PACKED_FALSE);
  case VALUE_TEXT:
    return pack_text(packer, bytes, value.text, value.size);
  case VALUE_STACK:
    packer->has_stacks = true;
    bits = (uintptr_t)value.stack;
    return array_push(bytes, PACKED_STACK) && bytes_append(bytes, &bits, sizeof bits);
  case VALUE_LIST:
    return pack_list(packer, bytes, value);
  case VALUE_RECORD:
    return pack_record(packer, bytes, value);
  default:
    return array_push(bytes, PACKED_NIL);
  }
}

bool pack_list_item(Bytes *list, const Bytes *value) {
  return array_reserve(list, VARINT_SIZE_LIMIT + value->count) && put_varint(list, value->count) &&
         bytes_append(list, value->items, value->count);
}

size_t packed_item_end(const Bytes *list, size_t offset) {
  Cursor cursor = cursor_over(list->items + offset, list->count - offset, HOST_IS_BIG_ENDIAN);
  size_t size = (size_t)cursor_varint(&cursor);
  return (size_t)(cursor.at - list->items) + size;
}

size_t packer_size(const Packer *packer) {
  return (size_t)packer->known.size + packer->texts.capacity * sizeof *packer->texts.items;
}

void packer_free(Packer *packer) {
  interner_free(&packer->known);
  array_free(&packer->texts);
}
