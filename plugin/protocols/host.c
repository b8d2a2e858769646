/* Records of a host's state: the entry point.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "host.h"

#include "model/hosts/host_states.h"
#include "rdma.h"

static void open_file(void)
{
    file_analysis.host_states = host_states_new(wmem_file_scope());
}

void host_register(void)
{
    register_init_routine(open_file);
}
