/* Sends Gets of one management class, a few at a time. It can send no other method.
 *
 * The answers matter little here: rdmadump records them on their way in.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_CHANNEL_H
#define RDMADUMP_CHANNEL_H

#include <infiniband/mad.h>

#include "local_port.h"

/* How long the kernel waits for an answer, and how often it then asks again. */
#define TIMEOUT_MS 500
#define RETRIES 2

/* The agent of one class on one node. */
struct agent {
    ib_portid_t address;
    unsigned unanswered; /* Gets in a row */
    bool redirected;
};

struct get {
    struct agent *agent;
    unsigned attribute, modifier;
    unsigned port_select; /* PerfMgt names the port in the attribute itself */
    /* If not NULL, these take the attribute's first IB_SMP_DATA_SIZE bytes, and whether they
     * came. They must last until channel_wait(). */
    uint8_t *answer;
    bool *answered;
};

struct channel {
    const struct sweep_options *options;
    int mgmt_class, fd, umad_agent, pkey_index;
    struct pending {
        struct get get;
        uint32_t tid;
    } pending[MAX_IN_FLIGHT];
    unsigned in_flight;
    unsigned answers, timeouts;
};

/* Exits if it fails. */
void channel_open(struct channel *channel, int mgmt_class, const struct local_port *local,
                  const struct sweep_options *options);

/* Waits until there is room for another MAD in flight. An agent that has fallen silent is not
 * asked again. */
void channel_get(struct channel *channel, struct get get);

/* Waits for every answer or timeout. */
void channel_wait(struct channel *channel);
void channel_close(struct channel *channel);

#endif
