/* Turns what the kernel knows a process, a file and a container by into what the capture says.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_IDENTITIES_H
#define RDMADUMP_IDENTITIES_H

#include <stddef.h>

#include "events.h"

uint64_t identity_of_process(uint64_t process);

/* A new number for each open file, which tells nothing of its address. */
uint64_t identity_of_file(uint64_t address);
void identity_forget_file(uint64_t address);

/* Takes the name of the cgroup with this ID, and then those above it. */
void identity_learn_cgroup(uint64_t id, const char *name, size_t length);

/* The ID that its runtime gave it, or else its PID namespace; "" for a process of the host's. */
const char *identity_of_container(const struct probe_event *event);

#endif
