#include "base/utf8.h"

#include <iconv.h>

size_t utf8_encode(uint32_t code_point, char *out) {
  static const uint8_t lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
  if (code_point > 0x10ffff || (code_point & 0xfff800) == 0xd800)
    code_point = UTF8_REPLACEMENT;
  size_t length = code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
  for (size_t i = length - 1; i > 0; i--, code_point >>= 6)
    out[i] = (char)(0x80 | (code_point & 0x3f));
  out[0] = (char)(lead[length] | code_point);
  return length;
}

size_t utf8_valid_length(const uint8_t *text, size_t size) {
  static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
  if (text[0] < 0x80)
    return 1;
  size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
  if (text[0] < 0xc0 || text[0] > 0xf4 || length > size)
    return 0;
  uint32_t code_point = text[0] & (0x7fu >> length);
  for (size_t i = 1; i < length; i++) {
    if ((text[i] & 0xc0) != 0x80)
      return 0;
    code_point = code_point << 6 | (text[i] & 0x3fu);
  }
  bool surrogate = (code_point & 0xfff800) == 0xd800;
  return code_point >= smallest[length] && code_point <= 0x10ffff && !surrogate ? length : 0;
}

const char UTF16_UNAVAILABLE[] = "cannot convert UTF-16: the C library's iconv modules are missing";

bool utf8_from_utf16(const uint8_t *data, size_t units, bool big_endian, char *out, size_t *size) {
  iconv_t converter = iconv_open("UTF-8", big_endian ? "UTF-16BE" : "UTF-16LE");
  if ((intptr_t)converter == -1)
    return false;
  char *from = (char *)data;
  char *to = out;
  size_t left = 2 * units;
  size_t room = 3 * units;
  /* iconv stops at a lone surrogate. */
  while (left > 0 && iconv(converter, &from, &left, &to, &room) == (size_t)-1) {
    size_t length = utf8_encode(UTF8_REPLACEMENT, to);
    to += length;
    room -= length;
    from += 2;
    left -= 2;
  }
  iconv_close(converter);
  *size = (size_t)(to - out);
  return true;
}
