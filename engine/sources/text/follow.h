/* Keeps up with a followed log that is rotated. Both fail with the recording's error set. */
#pragma once

#include "sources/text/log.h"

/* At the end of the current file: if it has been renamed and others have taken over, lists those to
 * be read next and gives LINE_READ, so that the old one is first read to its true end. */
LineStep follow_renamed(Log *log);
/* After the file was copied and emptied: goes on in the copy, where it has the lines that were not
 * read in time, and then in the file from its start. Without a copy, that is a loss. */
bool follow_emptied(Log *log);
