/* Templates, such as "GC({int}) {text} {ms}ms", which docs/reference/text-sources.md explains. */
#pragma once

#include <lauxlib.h>
#include <stdbool.h>
#include <stdint.h>

enum { PIECE_LIMIT = 64 };

typedef struct Template Template;

/* A number, or the offset and size of a text. */
typedef struct Capture {
  int64_t value;
  size_t size;
} Capture;

/* Pushes the template compiled from the string at `index`. Raises Lua errors. */
const Template *template_push(lua_State *lua, int index);
int template_result_count(const Template *template);
/* Matches from the offset `at`, and fills in a result for each field that gives a value. It needs
 * no Lua, so any thread may call it. */
bool template_match(const Template *template, const char *line, size_t size, size_t at,
                    Capture *results);
