/* A copy of this process that sleeps until the original is done or has died. */
#pragma once

#include <stddef.h>

/* In a child that was just forked: leaves the parent's session and directory, lets go of every
 * descriptor but the kept ones, and returns once the other end of `lifeline` is closed. The other
 * descriptors stay taken, by /dev/null, since objects copied from the parent will close them. */
void guard_wait(int lifeline, const int *kept, size_t kept_count);
