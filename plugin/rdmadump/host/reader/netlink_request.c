/* One question to the kernel over netlink.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "netlink_request.h"

#include <stdlib.h>

struct nl_msg *netlink_begin(int type, int flags)
{
    struct nl_msg *request = nlmsg_alloc_simple(type, flags);

    if (!request)
        exit(EXIT_FAILURE);
    return request;
}

void netlink_ask(int protocol, struct nl_msg *request, nl_recvmsg_msg_cb_t take, void *argument)
{
    struct nl_sock *link = nl_socket_alloc();

    if (link && nl_connect(link, protocol) == 0) {
        nl_socket_disable_auto_ack(link);
        nl_socket_enable_msg_peek(link);
        nl_socket_modify_cb(link, NL_CB_VALID, NL_CB_CUSTOM, take, argument);
        if (nl_send_auto(link, request) >= 0)
            nl_recvmsgs_default(link);
    }
    nl_socket_free(link);
    nlmsg_free(request);
}
