/* The settings that the hosts of one job should have in common.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_HOST_SETTINGS_H
#define RDMASHARK_HOST_SETTINGS_H

#include "host_checks.h"

/* What a setting is read from. `adapter` and `port` are NULL for one of the whole host. */
typedef struct {
    const host_review *review;
    const host_state *host;
    const adapter_state *adapter;
    const port_state *port;
} setting_owner;

typedef struct {
    const char *text; /* NULL when it is not known, or does not apply */
    uint64_t merit;   /* of two values the higher is the better; 0 if neither is */
    uint32_t in;      /* 0 for the frame that shows its owner */
} setting_value;

typedef struct {
    enum {
        OF_HOST,
        OF_ADAPTER,
        OF_PORT
    } owner;
    finding_severity severity;
    const char *name;    /* for scripts */
    const char *wording; /* starts a sentence */
    setting_value (*read)(const setting_owner *owner);
    const char *advice; /* NULL for the kind's own */
} host_setting;

/* Ends with an empty row. */
extern const host_setting host_settings[];

#endif
