/* Calls with bad pointers and lengths, for a real kernel to refuse. Prints each outcome.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <errno.h>
#include <fcntl.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_cm.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "caller.h"

static void show(const char *name, long result)
{
    printf("%s %ld %d\n", name, result, result < 0 ? errno : 0);
}

static void wrapped(const char *name, uint32_t command, uint64_t in, uint16_t in_length,
                    uint64_t out, uint16_t out_length)
{
    struct ib_uverbs_attr attributes[] = {
        {UVERBS_ATTR_WRITE_CMD, 8, UVERBS_ATTR_F_MANDATORY, .data = command},
        {UVERBS_ATTR_CORE_IN, in_length, UVERBS_ATTR_F_MANDATORY, .data = in},
        {UVERBS_ATTR_CORE_OUT, out_length, UVERBS_ATTR_F_MANDATORY, .data = out},
    };
    _Alignas(8) uint8_t bytes[sizeof(struct ib_uverbs_ioctl_hdr) + sizeof attributes];
    struct ib_uverbs_ioctl_hdr *header = (void *)bytes;

    /* 14 is RDMA_DRIVER_RXE. */
    *header = (struct ib_uverbs_ioctl_hdr){sizeof bytes, .num_attrs = 3, .driver_id = 14};
    memcpy(header->attrs, attributes, sizeof attributes);
    show(name, ioctl(device, RDMA_VERBS_IOCTL, header));
}

static void bad_ioctls(uint8_t *edge)
{
    struct ib_uverbs_query_port request = {.port_num = 1};
    struct ib_uverbs_query_port_resp answer;
    struct ib_uverbs_ioctl_hdr header = {.length = 24, .num_attrs = 60000, .driver_id = 14};
    uint64_t in = (uintptr_t)&request, out = (uintptr_t)&answer, bad = (uintptr_t)edge;
    uint32_t query = IB_USER_VERBS_CMD_QUERY_PORT;

    show("null-header", ioctl(device, RDMA_VERBS_IOCTL, NULL));
    show("header-over-edge", ioctl(device, RDMA_VERBS_IOCTL, edge - 8));
    show("wrong-count", ioctl(device, RDMA_VERBS_IOCTL, &header));
    header.length = 56;
    header.num_attrs = 2;
    memcpy(edge - sizeof header, &header, sizeof header);
    show("attributes-over-edge", ioctl(device, RDMA_VERBS_IOCTL, edge - sizeof header));
    show("closed-descriptor", ioctl(900, RDMA_VERBS_IOCTL, &header));

    wrapped("good", query, in, sizeof request, out, sizeof answer);
    wrapped("bad-input", query, bad, sizeof request, out, sizeof answer);
    wrapped("input-over-edge", query, bad - 8, sizeof request, out, sizeof answer);
    wrapped("kernel-address", query, UINT64_MAX - 4, sizeof request, out, sizeof answer);
    wrapped("bad-output", query, in, sizeof request, bad, sizeof answer);
    wrapped("huge-input", query, bad - 4096, UINT16_MAX, out, sizeof answer);
}

static void bad_writes(uint8_t *edge)
{
    struct {
        struct ib_uverbs_cmd_hdr header;
        uint64_t response, port;
    } command = {{IB_USER_VERBS_CMD_QUERY_PORT, 6, 10}, (uintptr_t)edge, 1};
    struct {
        struct rdma_ucm_cmd_hdr header;
        struct rdma_ucm_create_id body;
    } create = {{RDMA_USER_CM_CMD_CREATE_ID, sizeof create.body, 4},
                {.response = (uintptr_t)edge, .ps = RDMA_PS_TCP}};
    volatile size_t absurd = SIZE_MAX / 2;
    int cm = open("/dev/infiniband/rdma_cm", O_RDWR);

    show("write-bad-buffer", write(device, edge, sizeof command));
    show("write-bad-response", write(device, &command, sizeof command));
    show("write-short", write(device, &command, 3));
    show("write-absurd-count", write(device, edge - 64, absurd));
    show("cm-bad-buffer", write(cm, edge, sizeof create));
    show("cm-bad-response", write(cm, &create, sizeof create));
}

void bad_pointers(char **arguments)
{
    size_t page = (size_t)getpagesize();
    uint8_t *pages =
        mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct ib_uverbs_get_context_resp context;
    struct {
        struct ib_uverbs_cmd_hdr header;
        uint64_t response;
    } get_context = {{IB_USER_VERBS_CMD_GET_CONTEXT, 4, 2}, (uintptr_t)&context};

    (void)arguments;
    CHECK(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
    /* Debian sid's kernel refuses this command inside an ioctl. */
    show("context", write(device, &get_context, sizeof get_context));
    bad_ioctls(pages + page);
    bad_writes(pages + page);
}
