/* What log stores export: JSON or CSV, with the lines of a log in its strings or cells. Nothing
 * says which key or column holds them, so all are given, each marked with its `field`. */
#pragma once

#include "sources/text/lines.h"

typedef struct Export Export;

/* Reads from `lines`, and reports failures to `reader`. NULL with the error set. */
Export *export_open(LineReader *lines, Reader *reader);
void export_close(Export *export);

/* As lines_next. The lines inside a line of JSON or CSV come first, and then that line itself, with
 * `is_wrapping` set. Other lines come as they are. */
LineStep export_next(Export *export, bool growing, Line *line);
/* Whether export_next has lines left that the line reader no longer has. */
bool export_has_more(const Export *export);

/* The first line at which text was lost to a syntax error, or 0. */
uint64_t export_damaged_line(const Export *export);
/* Whether the input so far ends inside a document or a row. */
bool export_is_midway(const Export *export);
