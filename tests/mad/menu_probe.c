/* A second plugin, which makes tshark print what Wireshark's Conversation Filter menu would offer
 * for each MAD: the frame, the menu entry and the filter.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "base/compat.h"

#include <epan/conversation_filter.h>
#include <epan/tap.h>

#include <stdio.h>
#include <string.h>

WS_DLL_PUBLIC_DEF const char plugin_version[] = RDMASHARK_VERSION;
WS_DLL_PUBLIC_DEF const int plugin_want_major = WIRESHARK_VERSION_MAJOR;
WS_DLL_PUBLIC_DEF const int plugin_want_minor = WIRESHARK_VERSION_MINOR;
WS_DLL_PUBLIC_DEF void plugin_register(void);

PLUGIN_DESCRIBE_AS_DISSECTOR

static tap_packet_status print_menu(void *state _U_, packet_info *pinfo, epan_dissect_t *edt _U_,
                                    const void *tapped _U_, tap_flags_t flags _U_)
{
    for (const GList *item = packet_conv_filter_list; item; item = item->next) {
        const conversation_filter_t *entry = item->data;

        if (strcmp(entry->proto_name, "ibmad") != 0 ||
            !entry->is_filter_valid(CONVERSATION_FILTER_ARGUMENTS(pinfo)))
            continue;
        char *filter = entry->build_filter_string(CONVERSATION_FILTER_ARGUMENTS(pinfo));
        printf("%u\t%s\t%s\n", pinfo->num, entry->display_name, filter);
        g_free(filter);
    }
    return TAP_PACKET_DONT_REDRAW;
}

static void listen(void)
{
    static int state;

    if (register_tap_listener("ibmad", &state, NULL, 0, NULL, print_menu, NULL, NULL))
        abort();
}

void plugin_register(void)
{
    static const proto_plugin plugin = {NULL, listen};

    proto_register_plugin(&plugin);
}
