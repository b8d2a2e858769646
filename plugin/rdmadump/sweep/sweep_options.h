/* What the user chose for a sweep. rdmadump passes these options on as they were typed.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_SWEEP_OPTIONS_H
#define RDMADUMP_SWEEP_OPTIONS_H

#include "rdmadump/options.h"

/* Every user of the host can read a command line, so the key is passed on in the environment. */
#define M_KEY_VARIABLE "RDMADUMP_M_KEY"

/* SMPs travel on VL 15, which has no flow control, so a switch drops what it has no room for. The
 * default is also opensm's. */
#define DEFAULT_IN_FLIGHT 4
#define MAX_IN_FLIGHT 64

struct sweep_options {
    const char *ca; /* NULL for the first adapter with an active port */
    int port;       /* 0 for its first active port */
    uint64_t m_key;
    unsigned readings;
    double interval; /* seconds from the start of one reading of the counters to the next */
    unsigned in_flight;
    bool lanes;
    bool quiet;
    bool check_only; /* only find out whether the port can be used */
};

/* `words` has each option's name and then its text, and ends with NULL. Exits after an error. */
struct sweep_options sweep_options_read(char **words);

#endif
