/* Scenarios for the probes in a real kernel.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <rdma/ib_user_mad.h>
#include <rdma/ib_user_verbs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "caller.h"

/* Sends a MAD of a vendor's class to its own port, at 192.0.2.1, and receives it. */
void own_mad(char **arguments)
{
    enum {
        VENDOR_CLASS = 0x09,
        SEND = 0x03
    };
    struct ib_user_mad_reg_req2 agent = {
        .qpn = 1, .mgmt_class = VENDOR_CLASS, .mgmt_class_version = 1, .method_mask = {1 << SEND}};
    struct {
        struct ib_user_mad_hdr header;
        uint8_t mad[256];
    } message = {{.qpn = htonl(1),
                  .qkey = htonl(0x80010000),
                  .grh_present = 1,
                  .gid_index = 1,
                  .hop_limit = 64,
                  .gid = {[10] = 0xff, 0xff, 192, 0, 2, 1}},
                 {1, VENDOR_CLASS, 1, SEND, [64] = 'h', 'i'}};
    int fd = open("/dev/infiniband/umad0", O_RDWR);

    (void)arguments;
    CHECK(fd >= 0 && ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &agent) == 0);
    message.header.id = agent.id;
    CHECK(write(fd, &message, sizeof message) == sizeof message);
    CHECK(read(fd, &message, sizeof message) == sizeof message && message.mad[64] == 'h');
}

/* A get_context whose request is in a page that the process has not touched yet. */
void cold_pages(char **arguments)
{
    static struct ib_uverbs_get_context_resp response;
    struct {
        struct ib_uverbs_cmd_hdr header;
        uint64_t response;
    } command = {{IB_USER_VERBS_CMD_GET_CONTEXT, sizeof command / 4, sizeof response / 4},
                 (uintptr_t)&response};
    int file = memfd_create("request", 0);

    (void)arguments;
    CHECK(write(file, &command, sizeof command) == sizeof command);
    void *cold = mmap(NULL, sizeof command, PROT_READ, MAP_SHARED, file, 0);
    CHECK(write(device, cold, sizeof command) == sizeof command);
}
