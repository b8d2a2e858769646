/* For how long each sender of Ethernet pause frames has stopped each priority.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_PAUSES_H
#define RDMASHARK_PAUSES_H

#include "flows.h"

/* The index, after the priorities, of the pauses that stop them all. */
#define WHOLE_LINK PAUSE_PRIORITIES

typedef struct {
    event_count pauses;
    int64_t total;        /* nanoseconds, without the latest pause */
    int64_t since, until; /* the latest pause */
} paused_priority;

typedef struct {
    uint8_t mac[MAC_SIZE];
    const wire_tap *tap;
    paused_priority priorities[PAUSE_PRIORITIES + 1];
} pauser;

typedef struct pause_model {
    wmem_allocator_t *scope;
    unsigned link_gbps; /* a capture does not say, and pauses are measured in bit times */
    keymap *by_sender;
    wmem_array_t *senders; /* of pauser * */
    uint64_t frames;
} pause_model;

pause_model *pause_model_new(wmem_allocator_t *scope, unsigned link_gbps);
void pauses_note(pause_model *model, flow_model *flows, const pause_summary *pause);

/* In nanoseconds. */
int64_t pause_length(const pause_model *model, uint16_t quanta);
int64_t paused_time(const paused_priority *priority, int64_t now);

#endif
