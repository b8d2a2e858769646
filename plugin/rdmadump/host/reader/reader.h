/* The parts of rdmadump-host, which reads a host's state. See ../reader_protocol.h.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_READER_H
#define RDMADUMP_READER_H

#include <dirent.h>
#include <infiniband/verbs.h>
#include <stdbool.h>

#include "abi/record.h"
#include "rdmadump/facts.h"

struct adapter {
    const char *name;
    int folder;                  /* in sysfs */
    struct ibv_context *context; /* NULL if libibverbs cannot open it */
    int open_error;
};

/* emit.c: one record at a time is built, and written to standard output. */
void emit_begin(enum record_kind kind, const char *device, uint32_t pid);
void emit_text(enum record_tag tag, const char *text);
/* Frees the facts. */
void emit_facts(enum record_tag tag, unsigned index, struct facts *facts);
void emit_end(void);

/* sysfs.c: a path is relative to the open folder, and a folder may be -1. */
#define SYSFS_TEXT 256
int sysfs_folder(int parent, const char *path);
/* The first line, in `text`, or NULL. */
const char *sysfs_text(int folder, const char *path, char text[SYSFS_TEXT]);
/* The number that the file starts with. */
bool sysfs_number(int folder, const char *path, uint64_t *number);
/* The last part of a link's target, in `text`, or NULL. */
const char *sysfs_link(int folder, const char *path, char text[SYSFS_TEXT]);
/* The folder's names in natural order. Returns how many. */
int sysfs_list(int folder, struct dirent ***entries);
void sysfs_free_list(struct dirent **entries, int count);
void sysfs_add_text(struct facts *facts, const char *name, int folder, const char *path);
void sysfs_add_number(struct facts *facts, const char *name, int folder, const char *path);

/* read_adapter.c */
void read_adapter(const struct adapter *adapter);

/* read_port.c */
void read_ports(const struct adapter *adapter);

/* read_interface.c */
void interface_add_settings(struct facts *facts, const char *interface);
void interface_add_counters(struct facts *facts, const char *interface);
/* Adds the length of the network's prefix, if the GID is one of the interface's addresses. */
void interface_add_prefix(struct facts *facts, const char *interface, const uint8_t *gid);

/* read_qps.c */
void read_live_qps(void);

/* capabilities.c: returns the exit status. */
int ask_capabilities(bool has_adapters);

#endif
