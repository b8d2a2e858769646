/* What Wireshark loads: the exported symbols, and the list of modules.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "base/compat.h"

#include "base/fields.h"
#include "protocols/connections.h"
#include "protocols/host.h"
#include "protocols/ibmad.h"
#include "protocols/kernel.h"
#include "protocols/rdma.h"
#include "protocols/uverbs.h"
#include "protocols/wire.h"

WS_DLL_PUBLIC_DEF const char plugin_version[] = RDMASHARK_VERSION;
WS_DLL_PUBLIC_DEF const int plugin_want_major = WIRESHARK_VERSION_MAJOR;
WS_DLL_PUBLIC_DEF const int plugin_want_minor = WIRESHARK_VERSION_MINOR;
WS_DLL_PUBLIC_DEF void plugin_register(void);

PLUGIN_DESCRIBE_AS_DISSECTOR

static void register_modules(void)
{
    rdma_register();
    ibmad_register();
    wire_register();
    uverbs_register();
    host_register();
    kernel_register();
    connections_register();
    rdma_register_verdict();
    fields_publish();
}

static void hand_off_modules(void)
{
    wire_handoff();
    uverbs_handoff();
}

void plugin_register(void)
{
    static const proto_plugin plugin = {register_modules, hand_off_modules};

    proto_register_plugin(&plugin);
}
