/* Mistakes in setting up a connection with librdmacm.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <arpa/inet.h>
#include <errno.h>
#include <rdma/rdma_cma.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mistakes.h"

#define RXE_ADDRESS "192.0.2.1"
#define PLAIN_ADDRESS "203.0.113.1" /* the lab puts it on an interface without RDMA */
#define FOREIGN_ADDRESS "198.51.100.7"
#define SERVICE_PORT 7471
#define TIMEOUT_MS 2000

static struct sockaddr *service_at(const char *host)
{
    static struct sockaddr_in address;
    address = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(SERVICE_PORT)};
    REQUIRE(inet_pton(AF_INET, host, &address.sin_addr) == 1);
    return (struct sockaddr *)&address;
}

static struct rdma_cm_id *new_id(enum rdma_port_space space)
{
    struct rdma_event_channel *channel = rdma_create_event_channel();
    struct rdma_cm_id *id = NULL;
    REQUIRE(channel && rdma_create_id(channel, &id, NULL, space) == 0);
    return id;
}

/* Returns the ID that the event is about. */
static struct rdma_cm_id *expect(struct rdma_cm_id *id, enum rdma_cm_event_type type)
{
    struct rdma_cm_event *event;
    REQUIRE(rdma_get_cm_event(id->channel, &event) == 0);
    require(event->event == type, rdma_event_str(event->event));
    struct rdma_cm_id *subject = event->id;
    rdma_ack_cm_event(event);
    return subject;
}

static struct rdma_cm_id *start_connecting(enum rdma_port_space space, enum ibv_qp_type type)
{
    struct rdma_cm_id *id = new_id(space);
    REQUIRE(rdma_resolve_addr(id, NULL, service_at(RXE_ADDRESS), TIMEOUT_MS) == 0);
    expect(id, RDMA_CM_EVENT_ADDR_RESOLVED);
    REQUIRE(rdma_resolve_route(id, TIMEOUT_MS) == 0);
    expect(id, RDMA_CM_EVENT_ROUTE_RESOLVED);
    struct ibv_qp_init_attr request = {.cap = {1, 1, 1, 1, 0}, .qp_type = type};
    REQUIRE(rdma_create_qp(id, NULL, &request) == 0);
    REQUIRE(rdma_connect(id, &(struct rdma_conn_param){0}) == 0);
    return id;
}

static struct rdma_cm_id *listener(void)
{
    struct rdma_cm_id *id = new_id(RDMA_PS_TCP);
    REQUIRE(rdma_bind_addr(id, service_at(RXE_ADDRESS)) == 0);
    REQUIRE(rdma_listen(id, 1) == 0);
    return id;
}

static int no_listener(struct setup *setup)
{
    (void)setup;
    expect(start_connecting(RDMA_PS_TCP, IBV_QPT_RC), RDMA_CM_EVENT_REJECTED);
    return 0;
}

static int ud_no_listener(struct setup *setup)
{
    (void)setup;
    expect(start_connecting(RDMA_PS_UDP, IBV_QPT_UD), RDMA_CM_EVENT_UNREACHABLE);
    return 0;
}

static int peer_rejects(struct setup *setup)
{
    (void)setup;
    struct rdma_cm_id *server = listener();
    struct rdma_cm_id *client = start_connecting(RDMA_PS_TCP, IBV_QPT_RC);
    REQUIRE(rdma_reject(expect(server, RDMA_CM_EVENT_CONNECT_REQUEST), NULL, 0) == 0);
    expect(client, RDMA_CM_EVENT_REJECTED);
    return 0;
}

static int not_rdma(struct setup *setup)
{
    (void)setup;
    struct rdma_cm_id *id = new_id(RDMA_PS_TCP);
    REQUIRE(rdma_resolve_addr(id, NULL, service_at(PLAIN_ADDRESS), TIMEOUT_MS) == 0);
    expect(id, RDMA_CM_EVENT_ADDR_ERROR);
    return 0;
}

static int bind_foreign(struct setup *setup)
{
    (void)setup;
    return rdma_bind_addr(new_id(RDMA_PS_TCP), service_at(FOREIGN_ADDRESS)) ? errno : 0;
}

static int bind_twice(struct setup *setup)
{
    (void)setup;
    listener();
    return rdma_bind_addr(new_id(RDMA_PS_TCP), service_at(RXE_ADDRESS)) ? errno : 0;
}

static int after_fork(struct setup *setup __attribute__((unused)))
{
    struct rdma_event_channel *channel = rdma_create_event_channel();
    struct rdma_cm_id *id;
    int status = 0;
    REQUIRE(channel != NULL);
    if (fork() == 0)
        _exit(rdma_create_id(channel, &id, NULL, RDMA_PS_TCP) ? errno : 0);
    wait(&status);
    return WEXITSTATUS(status);
}

const struct mistake connection_mistakes[] = {
    {"after_fork", after_fork},
    {"no_listener", no_listener},
    {"ud_no_listener", ud_no_listener},
    {"peer_rejects", peer_rejects},
    {"not_rdma", not_rdma},
    {"bind_foreign", bind_foreign},
    {"bind_twice", bind_twice},
    {NULL, NULL},
};
