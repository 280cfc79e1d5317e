#include "sources/text/wrappers.h"

#include "base/map.h"
#include "base/utf8.h"
#include "sources/text/scan.h"

/* Collectors wrap each other's output, as in `docker compose logs --timestamps`. */
enum { PREFIX_LIMIT = 3 };

static const char NO_BREAK_SPACE[] = "\xc2\xa0";

static bool is_space(uint8_t byte) {
  return byte == ' ';
}

static bool is_not_space(uint8_t byte) {
  return byte != ' ';
}

static bool is_letter(uint8_t byte) {
  return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

static bool in_name(uint8_t byte) {
  return is_letter(byte) || is_digit(byte) || byte == '.' || byte == '-' || byte == '_';
}

static bool in_path(uint8_t byte) {
  return in_name(byte) || byte == '/' || byte == '@';
}

static bool in_clock(uint8_t byte) {
  return is_digit(byte) || byte == ':' || byte == '.' || byte == ',';
}

/* The space after a prefix is often trimmed from an empty line. */
static bool scan_gap(Text *text) {
  return text_left(text) == 0 || scan_word(text, " ");
}

static bool scan_sender(Text *text, bool (*belongs)(uint8_t), Wrapper *wrapper) {
  const uint8_t *name = text->at;
  size_t size = scan_while(text, belongs);
  wrapper->sender = hash_mix(wrapper->sender ^ hash_bytes(name, size));
  return size > 0;
}

/* "host java[812]: " */
static bool scan_syslog_tag(Text *text, Wrapper *wrapper) {
  if (!(scan_sender(text, in_name, wrapper) && scan_word(text, " ") &&
        scan_sender(text, in_path, wrapper)))
    return false;
  if (scan_word(text, "[") && !(scan_sender(text, is_digit, wrapper) && scan_word(text, "]")))
    return false;
  return scan_word(text, ":") && scan_gap(text);
}

/* "Dec  5 14:00:00 host java[812]: ", from journalctl and RFC 3164 */
static bool scan_syslog(Text *text, Wrapper *wrapper) {
  return scan_while(text, is_letter) == 3 && scan_while(text, is_space) &&
         scan_while(text, is_digit) && scan_word(text, " ") && scan_while(text, in_clock) >= 8 &&
         scan_word(text, " ") && scan_syslog_tag(text, wrapper);
}

/* "<14>" before the above, or RFC 5424's "<14>1 STAMP host java 812 - - " */
static bool scan_syslog_message(Text *text, Wrapper *wrapper) {
  if (!(scan_word(text, "<") && scan_while(text, is_digit) && scan_word(text, ">")))
    return false;
  if (!scan_word(text, "1 "))
    return scan_syslog(text, wrapper);
  if (!scan_date(text, NULL))
    return false;
  for (int field = 0; field < 4; field++)
    if (!(scan_word(text, " ") && scan_sender(text, is_not_space, wrapper)))
      return false;
  return scan_word(text, " -") && scan_gap(text);
}

/* A date, then CRI's "stdout F ", a syslog tag or, from --timestamps, nothing. */
static bool scan_stamped(Text *text, Wrapper *wrapper) {
  enum { LONGEST_SYSLOG_STAMP = sizeof "2024-01-01T00:00:00.000000+00:00" - 1 };
  const uint8_t *stamp = text->at;
  if (!scan_date(text, NULL))
    return false;
  size_t size = (size_t)(text->at - stamp);
  bool of_container = text->at[-1] == 'Z' || size > LONGEST_SYSLOG_STAMP;
  if (!scan_gap(text))
    return false;

  Text rest = *text;
  bool on_stderr = scan_word(&rest, "stderr ");
  if (on_stderr || scan_word(&rest, "stdout ")) {
    bool partial = scan_word(&rest, "P");
    if ((partial || scan_word(&rest, "F")) && scan_gap(&rest)) {
      wrapper->partial = partial;
      wrapper->on_stderr = on_stderr;
      *text = rest;
    }
    return true;
  }
  Wrapper tagged = *wrapper;
  if (!of_container && scan_syslog_tag(&rest, &tagged)) {
    *wrapper = tagged;
    *text = rest;
  }
  return true;
}

/* "web-1  | " */
static bool scan_compose(Text *text, Wrapper *wrapper) {
  Text name = *text;
  return scan_while(text, in_name) && scan_while(text, is_space) && scan_word(text, "|") &&
         scan_gap(text) && scan_sender(&name, in_name, wrapper);
}

/* "[pod/web-5d9/app] ", from kubectl logs --prefix */
static bool scan_pod(Text *text, Wrapper *wrapper) {
  return scan_word(text, "[pod/") && scan_sender(text, in_path, wrapper) && scan_word(text, "]") &&
         scan_gap(text);
}

static bool attempt(bool (*scan)(Text *, Wrapper *), Text *text, Wrapper *wrapper) {
  Text rest = *text;
  Wrapper found = *wrapper;
  if (!scan(&rest, &found))
    return false;
  *text = rest;
  *wrapper = found;
  return true;
}

static bool scan_prefix(Text *text, Wrapper *wrapper) {
  uint8_t first = scan_peek(text);
  if (first == '[')
    return attempt(scan_pod, text, wrapper);
  if (first == '<')
    return attempt(scan_syslog_message, text, wrapper);
  return in_name(first) && (attempt(is_digit(first) ? scan_stamped : scan_syslog, text, wrapper) ||
                            attempt(scan_compose, text, wrapper));
}

Wrapper wrapper_find_prefixes(const char *text, size_t size) {
  Text rest = text_over(text, size);
  Wrapper wrapper = {0};
  for (int count = 0; count < PREFIX_LIMIT && scan_prefix(&rest, &wrapper); count++)
    wrapper.size = size - text_left(&rest);
  return wrapper;
}

static uint32_t scan_code_unit(Text *text) {
  uint32_t unit = 0;
  for (int count = 0; count < 4; count++) {
    uint8_t digit = scan_byte(text);
    unit = unit << 4 | ((is_digit(digit) ? digit : digit + 9u) & 15);
  }
  return unit;
}

/* After a backslash. What it writes is never longer than the escape. */
static size_t decode_escape(Text *text, char *out) {
  static const char letters[] = "ntrbf", meanings[] = "\n\t\r\b\f";
  char letter = (char)scan_byte(text);
  if (letter != 'u') {
    const char *known = memchr(letters, letter, sizeof letters - 1);
    *out = (char)(known ? meanings[known - letters] : letter);
    return 1;
  }
  uint32_t unit = scan_code_unit(text);
  Text rest = *text;
  uint32_t low = scan_word(&rest, "\\u") ? scan_code_unit(&rest) : 0;
  if (utf16_is_pair(unit, low)) {
    unit = utf16_join(unit, low);
    *text = rest;
  }
  return utf8_encode(unit, out);
}

/* What Docker writes after the line. Other collectors also call it "log", but they split no lines
 * and end none with a newline, so their records are read as an export's. */
static bool scan_docker_ending(Text *text, Wrapper *wrapper) {
  wrapper->on_stderr = scan_word(text, ",\"stream\":\"stderr\",");
  if (!wrapper->on_stderr && !scan_word(text, ",\"stream\":\"stdout\","))
    return false;
  const uint8_t *time = memmem(text->at, text_left(text), "\"time\":\"", strlen("\"time\":\""));
  if (!time || (time != text->at && !scan_word(text, "\"attrs\":")))
    return false;
  text->at = time + strlen("\"time\":\"");
  return scan_date(text, NULL) && scan_word(text, "\"}") && text_left(text) == 0;
}

bool wrapper_open_docker(const char *text, size_t size, char *out, size_t *out_size,
                         Wrapper *wrapper) {
  Text rest = text_over(text, size);
  if (!scan_word(&rest, "{\"log\":"))
    return false;
  scan_while(&rest, is_space);
  if (!scan_word(&rest, "\""))
    return false;
  size_t used = 0;
  while (text_left(&rest) && scan_peek(&rest) != '"') {
    uint8_t byte = scan_byte(&rest);
    if (byte == '\\')
      used += decode_escape(&rest, out + used);
    else
      out[used++] = (char)byte;
  }
  bool is_closed = scan_word(&rest, "\"");
  bool ended = used > 0 && out[used - 1] == '\n';
  /* A file that is cut ends inside a record. */
  bool is_cut = text[size - 1] != '}';
  Wrapper found = {.partial = !ended && is_closed};
  bool is_only = !memmem(rest.at, text_left(&rest), "\"log\":", strlen("\"log\":"));
  bool is_docker = scan_docker_ending(&rest, &found) || ended || is_cut;
  if (!is_docker || !is_only || memchr(out, '\n', used - ended))
    return false;
  *out_size = used - ended;
  *wrapper = found;
  return true;
}

static bool in_colour_code(uint8_t byte) {
  return byte >= 0x20 && byte < 0x40;
}

static bool holds(const char *text, size_t size, const char *word) {
  const char *first = memchr(text, *word, size);
  return first && memmem(first, size - (size_t)(first - text), word, strlen(word));
}

bool wrapper_has_formatting(const char *text, size_t size) {
  return memchr(text, '\033', size) || memchr(text, NO_BREAK_SPACE[0], size) ||
         holds(text, size, "&gt;");
}

size_t wrapper_remove_formatting(char *text, size_t size) {
  Text rest = text_over(text, size);
  size_t kept = 0;
  while (text_left(&rest)) {
    if (scan_word(&rest, "\033[")) {
      scan_while(&rest, in_colour_code);
      scan_byte(&rest);
    } else if (scan_word(&rest, NO_BREAK_SPACE)) {
      text[kept++] = ' ';
    } else if (scan_word(&rest, "-&gt;")) {
      text[kept++] = '-';
      text[kept++] = '>';
    } else if (!scan_word(&rest, "\033(B")) {
      text[kept++] = (char)scan_byte(&rest);
    }
  }
  return kept;
}
