/* The processes that rdmadump -p records.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_FAMILY_H
#define RDMADUMP_FAMILY_H

#include <stdbool.h>
#include <sys/types.h>

/* The process that has this ID, or a thread with it. 0 if there is none, or it has ended. */
pid_t family_process_of(pid_t id);

/* Puts a process and its descendants in the probes' map `watched`, to which they add later ones. */
void family_watch(int watched, pid_t pid);

/* False once they have all ended. */
bool family_lives(int watched);

#endif
