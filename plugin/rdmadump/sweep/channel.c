/* Sends Gets of one management class, a few at a time.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "channel.h"

#include <err.h>
#include <errno.h>
#include <string.h>

#include "progress.h"

/* Each timeout takes seconds, so a node that has died is not asked for all of its tables. */
#define SILENT_AGENT 3
/* A wrong P_Key, PM_Key or vendor key silences a class on every node but our own. */
#define SILENT_CLASS 32
/* Well after the kernel has given up. */
#define LOST_AFTER_MS (3 * (RETRIES + 1) * TIMEOUT_MS)

static bool is_smp(const struct channel *channel)
{
    return channel->mgmt_class == IB_SMI_DIRECT_CLASS;
}

static int data_offset(const struct channel *channel)
{
    if (is_smp(channel))
        return IB_SMP_DATA_OFFS;
    return channel->mgmt_class == IB_PERFORMANCE_CLASS ? IB_PC_DATA_OFFS
                                                       : IB_VENDOR_RANGE1_DATA_OFFS;
}

static _Noreturn void fail(const char *action, int error)
{
    progress_clear();
    errx(EXIT_OWN_ERROR, "the sweep cannot %s: %s", action, strerror(error));
}

void channel_open(struct channel *channel, int mgmt_class, const struct local_port *local,
                  const struct sweep_options *options)
{
    *channel = (struct channel){options, mgmt_class, .pkey_index = local->pkey_index};

    const struct port_name *name = is_smp(channel) ? &local->smi : &local->gsi;
    channel->fd = local_port_open(name);
    channel->umad_agent = umad_register(channel->fd, mgmt_class, 1, 0, NULL);
    if (channel->umad_agent < 0) {
        progress_clear();
        errx(EXIT_OWN_ERROR,
             "%s port %d is not permitted to send MADs of class 0x%02x. A virtual function or "
             "an SELinux policy may forbid it: sweep from the physical port, as root",
             name->ca, name->number, mgmt_class);
    }
}

static void send_get(struct channel *channel, const struct get *get)
{
    _Alignas(struct ib_user_mad) uint8_t umad[sizeof(struct ib_user_mad) + IB_MAD_SIZE] = {0};
    uint8_t data[IB_SMP_DATA_SIZE] = {0};
    ib_portid_t address = get->agent->address;
    ib_rpc_t rpc = {
        .mgtclass = channel->mgmt_class,
        .method = IB_MAD_METHOD_GET,
        .attr = {get->attribute, get->modifier},
        .dataoffs = data_offset(channel),
        .datasz = sizeof data,
        .mkey = is_smp(channel) ? channel->options->m_key : 0,
        .trid = mad_trid(),
    };

    address.pkey_idx = channel->pkey_index;
    mad_set_field(data, 0, IB_PC_PORT_SELECT_F, get->port_select);
    if (mad_build_pkt(umad, &rpc, &address, NULL, data) < 0 ||
        umad_send(channel->fd, channel->umad_agent, umad, IB_MAD_SIZE, TIMEOUT_MS, RETRIES) < 0)
        fail("send a MAD", errno);
    channel->pending[channel->in_flight++] = (struct pending){*get, (uint32_t)rpc.trid};
}

/* An agent may answer with a ClassPortInfo that says where to ask instead. */
static void redirect(struct agent *agent, uint8_t *info)
{
    unsigned lid = mad_get_field(info, 0, IB_CPI_REDIRECT_LID_F);

    agent->redirected = true;
    agent->address.lid = lid ? (int)lid : agent->address.lid;
    agent->address.qp = mad_get_field(info, 0, IB_CPI_REDIRECT_QP_F);
    agent->address.qkey = mad_get_field(info, 0, IB_CPI_REDIRECT_QKEY_F);
    agent->address.sl = (uint8_t)mad_get_field(info, 0, IB_CPI_REDIRECT_SL_F);
}

static void take_answer(struct channel *channel, const struct get *get, uint8_t *mad)
{
    unsigned status = mad_get_field(mad, 0, is_smp(channel) ? IB_DRSMP_STATUS_F : IB_MAD_STATUS_F);
    uint8_t *data = mad + data_offset(channel);

    channel->answers++;
    get->agent->unanswered = 0;
    if (status == IB_MAD_STS_REDIRECT && !is_smp(channel) && !get->agent->redirected) {
        redirect(get->agent, data);
        send_get(channel, get);
    } else if (status == 0) {
        if (get->answer)
            memcpy(get->answer, data, IB_SMP_DATA_SIZE);
        if (get->answered)
            *get->answered = true;
    }
}

static void count_timeout(struct channel *channel, const struct get *get)
{
    channel->timeouts++;
    get->agent->unanswered++;
}

/* The kernel hands back every request, with either its answer or a timeout. The sweep must end
 * even if one is lost on the way, as happens in ibsim. */
static void receive(struct channel *channel)
{
    _Alignas(struct ib_user_mad) uint8_t umad[sizeof(struct ib_user_mad) + IB_MAD_SIZE] = {0};
    int length = IB_MAD_SIZE;

    int result = umad_recv(channel->fd, umad, &length, LOST_AFTER_MS);
    if (result == -ETIMEDOUT) {
        while (channel->in_flight)
            count_timeout(channel, &channel->pending[--channel->in_flight].get);
        return;
    }
    if (result < 0)
        fail("receive a MAD", errno);

    /* The upper half of a TID belongs to the kernel. */
    uint8_t *mad = umad_get_mad(umad);
    uint32_t tid = (uint32_t)mad_get_field64(mad, 0, IB_MAD_TRID_F);
    for (unsigned i = 0; i < channel->in_flight; i++) {
        if (channel->pending[i].tid != tid)
            continue;

        struct get get = channel->pending[i].get;
        channel->pending[i] = channel->pending[--channel->in_flight];
        if (umad_status(umad) == 0)
            take_answer(channel, &get, mad);
        else
            count_timeout(channel, &get);
        return;
    }
}

static bool class_is_silent(const struct channel *channel)
{
    return !is_smp(channel) && channel->answers <= 1 && channel->timeouts >= SILENT_CLASS;
}

void channel_get(struct channel *channel, struct get get)
{
    while (channel->in_flight >= channel->options->in_flight)
        receive(channel);
    if (get.answered)
        *get.answered = false;
    if (get.agent->unanswered < SILENT_AGENT && !class_is_silent(channel))
        send_get(channel, &get);
}

void channel_wait(struct channel *channel)
{
    while (channel->in_flight)
        receive(channel);
}

void channel_close(struct channel *channel)
{
    channel_wait(channel);
    umad_close_port(channel->fd);
    if (class_is_silent(channel)) {
        progress_clear();
        warnx("no other node answers MADs of class 0x%02x, so the rest were not asked",
              channel->mgmt_class);
    }
}
