/* The port of this host that a sweep goes through.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_LOCAL_PORT_H
#define RDMADUMP_LOCAL_PORT_H

#include <infiniband/umad.h>

#include "sweep_options.h"

struct port_name {
    char ca[UMAD_CA_NAME_LEN];
    int number;
};

/* An adapter with planes has one device for SMPs and another for all other MADs. On any other
 * adapter the two are the same. */
struct local_port {
    struct port_name smi, gsi;
    int pkey_index; /* of the default partition, in which every node's agents answer */
};

/* Each of these exits with the reason, and what would help, if it fails. */
void local_port_find(const struct sweep_options *options, struct local_port *local);
int local_port_open(const struct port_name *name);

#endif
