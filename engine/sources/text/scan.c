#include "sources/text/scan.h"

#include <time.h>

#include "base/time.h"

/* Exactly `digits` digits that make at most `largest`. */
static bool scan_field(Text *text, int digits, int largest, int *value) {
  *value = 0;
  for (; digits > 0 && is_digit(scan_peek(text)); digits--)
    *value = *value * 10 + scan_byte(text) - '0';
  return digits == 0 && *value <= largest;
}

/* Seconds east of UTC; 0 without a zone. */
static int scan_zone(Text *text) {
  Text rest = *text;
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

/* With the year and the month as they are written. timegm takes a lock, and far longer. */
static int64_t unix_seconds(const struct tm *date) {
  enum { DAYS_BEFORE_1970 = 719469 };
  /* Years that begin in March have their leap day last. */
  int year = date->tm_year - (date->tm_mon < 3), month = (date->tm_mon + 9) % 12;
  int64_t days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 +
                 date->tm_mday - DAYS_BEFORE_1970;
  return ((days * 24 + date->tm_hour) * 60 + date->tm_min) * 60 + date->tm_sec;
}

bool scan_date(Text *text, int64_t *time) {
  enum { LAST_YEAR = 2261 }; /* that 64-bit nanoseconds hold */
  Text rest = *text;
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
  if (time)
    *time = (unix_seconds(&date) - zone) * NS_PER_SECOND + fraction;
  return true;
}
