/* The names of a capture's full files.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_ROTATION_H
#define RDMADUMP_ROTATION_H

#include <stddef.h>

/* run.pcap becomes run.00001.pcap, which sorts before it. To be freed. */
char *rotation_path(const char *path, unsigned number);

/* Removes the full files of an earlier run under this name, which would pass for a part of this
 * one. It spares any that does not start with `header`, as ours do. */
void rotation_remove_earlier(const char *path, const void *header, size_t length);

#endif
