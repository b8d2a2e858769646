/* A library that uses a device, for a program to load with RTLD_DEEPBIND.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <rdma/rdma_user_ioctl_cmds.h>
#include <sys/ioctl.h>

int call_device(int fd);

int call_device(int fd)
{
    struct ib_uverbs_ioctl_hdr header = {.length = sizeof header, .method_id = 2};

    return ioctl(fd, RDMA_VERBS_IOCTL, &header);
}
