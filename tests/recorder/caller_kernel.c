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

/* Sends a query to its own port at 192.0.2.1 and receives it, then sends nobody a table that is too
 * long for one frame. */
void own_mad(char **arguments)
{
    enum {
        CLASS_SA = 0x03,
        GET_TABLE = 0x12,
        RMPP_AT = 24,
        ONE_MAD = sizeof(struct ib_user_mad_hdr) + 256,
        SA_HEADER = 56,
        RECORDS = 4100,
        PATH_RECORD = 64
    };
    struct ib_user_mad_reg_req2 agent = {.qpn = 1,
                                         .mgmt_class = CLASS_SA,
                                         .mgmt_class_version = 2,
                                         .method_mask = {1 << GET_TABLE},
                                         .rmpp_version = 1};
    static struct {
        struct ib_user_mad_hdr header;
        uint8_t mad[SA_HEADER + RECORDS * PATH_RECORD];
    } message = {{.grh_present = 1,
                  .gid_index = 1,
                  .hop_limit = 64,
                  .gid = {[10] = 0xff, 0xff, 192, 0, 2, 1}},
                 {1, CLASS_SA, 2, GET_TABLE, [17] = 0x35, [45] = PATH_RECORD / 8}};
    uint8_t answer[ONE_MAD];
    int fd = open("/dev/infiniband/umad0", O_RDWR);

    (void)arguments;
    CHECK(fd >= 0 && ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &agent) == 0);
    message.header.id = agent.id;
    message.header.qpn = htonl(1);
    message.header.qkey = htonl(0x80010000);
    for (size_t i = SA_HEADER; i < sizeof message.mad; i++)
        message.mad[i] = (uint8_t)(i % 251);
    CHECK(write(fd, &message, ONE_MAD) == ONE_MAD);
    CHECK(read(fd, answer, sizeof answer) == ONE_MAD);

    message.header.gid[15] = 2;
    memset(message.mad + RMPP_AT, 1, 3); /* its version, the type of data, and active */
    CHECK(write(fd, &message, sizeof message) == sizeof message);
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
