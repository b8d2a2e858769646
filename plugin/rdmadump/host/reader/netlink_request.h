/* One question to the kernel over netlink.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_NETLINK_REQUEST_H
#define RDMADUMP_NETLINK_REQUEST_H

#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>

struct nl_msg *netlink_begin(int type, int flags);

/* Sends and frees the request, and calls `take` with each message of the answer. A kernel or a
 * driver that cannot answer gives none. */
void netlink_ask(int protocol, struct nl_msg *request, nl_recvmsg_msg_cb_t take, void *argument);

#endif
