/* Asks the first adapter for one QP, and prints the errno, or 0.
 *
 *     ask-for-qp rc|ud SEND_WR SEND_SGE RECV_SGE INLINE
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint32_t number(const char *text)
{
    return (uint32_t)strtoul(text, NULL, 0);
}

int main(int argc, char **argv)
{
    struct ibv_device **devices = ibv_get_device_list(NULL);
    struct ibv_context *context = devices && devices[0] ? ibv_open_device(devices[0]) : NULL;
    struct ibv_pd *pd = context ? ibv_alloc_pd(context) : NULL;
    struct ibv_cq *cq = pd ? ibv_create_cq(context, 16, NULL, NULL, 0) : NULL;

    if (argc != 6 || !cq) {
        perror("ask-for-qp");
        return EXIT_FAILURE;
    }

    struct ibv_qp_init_attr request = {
        .send_cq = cq,
        .recv_cq = cq,
        .cap = {number(argv[2]), 16, number(argv[3]), number(argv[4]), number(argv[5])},
        .qp_type = strcmp(argv[1], "ud") == 0 ? IBV_QPT_UD : IBV_QPT_RC,
    };
    printf("%d\n", ibv_create_qp(pd, &request) ? 0 : errno);
    return EXIT_SUCCESS;
}
