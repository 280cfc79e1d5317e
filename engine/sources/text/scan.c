#include "sources/text/scan.h"

#include <time.h>

#include "base/time.h"

/* Later digits of a fraction cannot matter to a 64-bit result. */
static const int64_t SMALLEST_FRACTION = INT64_C(1000000000000000000);

/* The digits after a decimal mark, times `scale`; 0 if there are none. */
static int64_t scan_fraction(Cursor *text, int64_t scale) {
  Cursor rest = *text;
  if (!(scan_word(&rest, ".") || scan_word(&rest, ",")) || !is_digit(scan_peek(&rest)))
    return 0;
  int64_t numerator = 0, denominator = 1;
  while (is_digit(scan_peek(&rest))) {
    int digit = cursor_u8(&rest) - '0';
    if (denominator < SMALLEST_FRACTION) {
      numerator = numerator * 10 + digit;
      denominator *= 10;
    }
  }
  *text = rest;
  return __extension__(int64_t)(((__int128)numerator * scale + denominator / 2) / denominator);
}

bool scan_whole(Cursor *text, int64_t *value) {
  Cursor rest = *text;
  int64_t whole = 0;
  while (is_digit(scan_peek(&rest)))
    if (__builtin_mul_overflow(whole, 10, &whole) ||
        __builtin_add_overflow(whole, cursor_u8(&rest) - '0', &whole))
      return false;
  if (rest.at == text->at)
    return false;
  *text = rest;
  *value = whole;
  return true;
}

bool scan_decimal(Cursor *text, int64_t scale, int64_t *value) {
  Cursor rest = *text;
  int64_t whole;
  if (!scan_whole(&rest, &whole) || __builtin_mul_overflow(whole, scale, &whole) ||
      __builtin_add_overflow(whole, scan_fraction(&rest, scale), value))
    return false;
  *text = rest;
  return true;
}

/* Exactly `digits` digits that make at most `largest`. */
static bool scan_field(Cursor *text, int digits, int largest, int *value) {
  *value = 0;
  for (; digits > 0 && is_digit(scan_peek(text)); digits--)
    *value = *value * 10 + cursor_u8(text) - '0';
  return digits == 0 && *value <= largest;
}

/* Seconds east of UTC; 0 without a zone. */
static int scan_zone(Cursor *text) {
  Cursor rest = *text;
  int hours, minutes = 0;
  int sign = scan_word(&rest, "+") ? 1 : scan_word(&rest, "-") ? -1 : 0;
  if (sign == 0 || !scan_field(&rest, 2, 23, &hours)) {
    scan_word(text, "Z");
    return 0;
  }
  *text = rest;
  scan_word(&rest, ":");
  if (!scan_field(&rest, 2, 59, &minutes))
    return sign * hours * 3600;
  *text = rest;
  return sign * (hours * 3600 + minutes * 60);
}

bool scan_date(Cursor *text, int64_t *time) {
  enum { LAST_YEAR = 2261 }; /* that 64-bit nanoseconds hold */
  Cursor rest = *text;
  struct tm date = {0};
  if (!(scan_field(&rest, 4, LAST_YEAR, &date.tm_year) && scan_word(&rest, "-") &&
        scan_field(&rest, 2, 12, &date.tm_mon) && scan_word(&rest, "-") &&
        scan_field(&rest, 2, 31, &date.tm_mday) &&
        (scan_word(&rest, "T") || scan_word(&rest, " ")) &&
        scan_field(&rest, 2, 23, &date.tm_hour) && scan_word(&rest, ":") &&
        scan_field(&rest, 2, 59, &date.tm_min) && scan_word(&rest, ":") &&
        scan_field(&rest, 2, 60, &date.tm_sec)) ||
      date.tm_year < 1970 || date.tm_mon == 0 || date.tm_mday == 0)
    return false;
  int64_t fraction = scan_fraction(&rest, NS_PER_SECOND);
  int zone = scan_zone(&rest);
  *text = rest;
  if (time) {
    date.tm_year -= 1900;
    date.tm_mon -= 1;
    *time = ((int64_t)timegm(&date) - zone) * NS_PER_SECOND + fraction;
  }
  return true;
}
