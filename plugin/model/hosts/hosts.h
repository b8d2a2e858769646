/* Where calls happen: hosts, their processes and adapters, and what is known of each adapter.
 *
 * All of it lasts as long as the file, and changes only on the first pass. Members named `in` or
 * `..._in` are frame numbers, with 0 for "not in this capture". Each `number` is unique in the
 * file, for use in keys.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_HOSTS_H
#define RDMASHARK_HOSTS_H

#include "dissect/uverbs/call_summary.h"

#include <errno.h>

#define VALUE_IS(field, wanted) ((field).seen && (field).number == (wanted))
#define HAS_BITS(field, bits) ((field).seen && ((field).number & (bits)))

/* An address names its source GID in one byte. */
#define VERBS_GID_INDEXES 256

/* A number, and the frame that showed it. */
typedef struct {
    uint32_t value, in;
} verbs_fact;

typedef struct {
    const char *name;
    uint32_t number;
    uint32_t gap_in; /* the last lost or unreadable call: what came before may be out of date */
    wmem_tree_t *devices;
} verbs_host;

typedef struct {
    verbs_host *host;
    const char *program;
    uint32_t number, pid;
    uint64_t id;
    bool has_called;
} verbs_process;

typedef struct {
    uint32_t in;
    bool empty;
    uint32_t held_in; /* the last frame that showed a GID there, which `gid` still holds */
    uint32_t type;
    uint8_t gid[VERBS_GID_LENGTH];
} verbs_gid_slot;

typedef struct {
    uint32_t number;
    verbs_fact state, link_layer, flags, active_mtu, gid_tbl_len;
    verbs_fact lid, lmc;
    uint32_t gids_changed_in;
    wmem_array_t *gid_changes; /* the frame of each GID_CHANGE event; NULL for none */
} verbs_port;

/* One adapter of one host, as any process there saw it. */
typedef struct {
    const char *name;
    uint32_t number;
    verbs_device_caps *caps; /* NULL until a call shows some */
    uint32_t caps_in, comp_vectors_in;
    uint32_t largest_inline[QPT_UD + 1]; /* that create_qp has accepted, by QP type */
} verbs_device;

typedef struct verbs_object verbs_object;

/* One open of an adapter, or one rdma_cm event channel. */
typedef struct {
    verbs_process *owner;
    verbs_device *device;
    uint32_t number, driver;
    uint32_t opened_in;           /* its get_context */
    uint32_t awaiting_in;         /* the rdma_cm request that no event has followed yet */
    const verbs_object *awaiting; /* the ID that made it */
} verbs_context;

typedef struct host_model host_model;

host_model *host_model_new(wmem_allocator_t *scope);

/* These find it, or add it. */
verbs_host *hosts_add_host(host_model *hosts, const char *name);
verbs_process *hosts_add_process(host_model *hosts, verbs_host *host, uint64_t id, uint32_t pid,
                                 const char *program);
verbs_device *hosts_add_device(host_model *hosts, verbs_host *host, const char *name);
verbs_context *hosts_add_context(host_model *hosts, verbs_process *process, const verbs_call *call);

/* Takes in what a call shows of its adapter: limits, a port, GIDs or an event. */
void hosts_learn(host_model *hosts, verbs_device *device, const verbs_call *call, uint32_t now);

/* These return NULL when the capture has not shown it. `port` may be NULL. */
const verbs_port *hosts_port(const host_model *hosts, const verbs_device *device,
                             uint64_t port_num);
const verbs_gid_slot *hosts_gid(const host_model *hosts, const verbs_port *port, uint64_t index);
/* The same, even if the table has changed since. */
const verbs_gid_slot *hosts_last_gid(const host_model *hosts, const verbs_port *port,
                                     uint64_t index);

/* Copies what `from` holds over `into`. Returns false if that was nothing. */
bool verbs_merge_caps(verbs_device_caps *into, const verbs_device_caps *from);

static inline verbs_fact verbs_fact_from(const field_value *field, uint32_t in)
{
    return (verbs_fact){(uint32_t)field->number, field->seen ? in : 0};
}

#endif
