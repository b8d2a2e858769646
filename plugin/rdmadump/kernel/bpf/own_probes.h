/* Records what the kernel does on its own: its MADs, its QPs, and mlx5's failed commands.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_OWN_PROBES_H
#define RDMADUMP_OWN_PROBES_H

#include "abi/record_kernel.h"
#include "calling_process.h"

#define MAX_ADDRESSES 8192

enum {
    MAD_LENGTH = 256,
    GRH_LENGTH = 40,
    GRH_SGID_AT = 8,
    GRH_IPV4_SOURCE_AT = 32, /* RoCE v2 leaves an IPv4 header in the GRH's last 20 bytes */
    MAPPED_IPV4_AT = 12,
};

/* An address handle keeps its destination in the driver's own form, so it is noted when it is made.
 */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, MAX_ADDRESSES);
    __type(key, uint64_t);
    __type(value, struct ib_user_mad_hdr);
} addresses SEC(".maps");

static __always_inline uint16_t dlid_of(struct rdma_ah_attr *address)
{
    return BPF_CORE_READ(address, type) ==
                   bpf_core_enum_value(enum rdma_ah_attr_type, RDMA_AH_ATTR_TYPE_IB)
               ? BPF_CORE_READ(address, ib.dlid)
               : 0;
}

SEC("fexit/rdma_create_ah")
int BPF_PROG(address_made, void *pd, struct rdma_ah_attr *address, uint32_t flags, uint64_t handle)
{
    struct ib_user_mad_hdr header = {.lid = bpf_htons(dlid_of(address)),
                                     .sl = address->sl,
                                     .grh_present = address->ah_flags & IB_AH_GRH};

    if (header.grh_present) {
        header.gid_index = address->grh.sgid_index;
        header.hop_limit = address->grh.hop_limit;
        header.traffic_class = address->grh.traffic_class;
        bpf_core_read(header.gid, sizeof header.gid, &address->grh.dgid);
    }
    bpf_map_update_elem(&addresses, &handle, &header, BPF_ANY);
    return 0;
}

/* A program's MADs are recorded where it writes and reads them. An agent is a program's if its
 * context is a file of ib_umad's that lists it. Any other context is only read, which is safe. */
static __always_inline bool is_programs(struct ib_mad_agent *agent)
{
    struct ib_umad_file *file = BPF_CORE_READ(agent, context);
    uint64_t listed[IB_UMAD_MAX_AGENTS / 2];

    if (!bpf_core_type_exists(struct ib_umad_file))
        return false;
    for (unsigned half = 0; half < 2; half++) {
        bpf_probe_read_kernel(listed, sizeof listed,
                              ADDRESS_OF(file, agent) + half * sizeof listed);
        for (unsigned i = 0; i < IB_UMAD_MAX_AGENTS / 2; i++)
            if (listed[i] == (uint64_t)agent)
                return true;
    }
    return false;
}

static __always_inline struct draft *start_own(uint32_t slot, enum record_kind kind, unsigned flags,
                                               struct ib_device *device)
{
    struct draft *draft = state.on ? start_event(slot, kind, EVENT_FIRST | flags) : NULL;

    if (draft) {
        draft->event.ended = draft->event.begun;
        if (device)
            add_text(draft, RECORD_DEVICE, ADDRESS_OF(device, name));
    }
    return draft;
}

static __always_inline struct draft *start_own_mad(uint32_t slot, enum record_kind kind,
                                                   unsigned flags, struct ib_mad_qp_info *queue)
{
    struct draft *draft = start_own(slot, kind, flags, BPF_CORE_READ(queue, port_priv, device));
    uint32_t port = BPF_CORE_READ(queue, port_priv, port_num);

    if (draft)
        add_value(draft, RECORD_PORT, &port, sizeof port);
    return draft;
}

/* A MAD goes out as a header and a payload: see ib_send_mad and ib_get_payload. */
static __always_inline int record_sent(uint32_t slot, struct ib_mad_send_wr_private *request,
                                       struct ib_mad_qp_info *queue)
{
    if (!request || !queue || is_programs(BPF_CORE_READ(request, send_buf.mad_agent)))
        return 0;

    struct draft *draft = start_own_mad(slot, RECORD_UMAD_SEND, EVENT_ASIDE, queue);
    uint64_t handle = (uint64_t)BPF_CORE_READ(request, send_wr.ah);
    const struct ib_user_mad_hdr *address = bpf_map_lookup_elem(&addresses, &handle);
    struct ib_user_mad_hdr header = {0};

    if (!draft)
        return 0;
    if (address)
        header = *address;
    header.timeout_ms = BPF_CORE_READ(request, send_buf.timeout_ms);
    header.qpn = bpf_htonl(BPF_CORE_READ(request, send_wr.remote_qpn));
    header.qkey = bpf_htonl(BPF_CORE_READ(request, send_wr.remote_qkey));
    header.pkey_index = BPF_CORE_READ(request, send_wr.pkey_index);
    add_value(draft, RECORD_REQUEST, &header, sizeof header);

    uint64_t mad = (uint64_t)BPF_CORE_READ(request, send_buf.mad);
    struct ib_rmpp_segment *segment = BPF_CORE_READ(request, cur_seg);
    uint64_t payload = BPF_CORE_READ(request, send_buf.seg_count)
                           ? (uint64_t)ADDRESS_OF(segment, data)
                           : mad + BPF_CORE_READ(request, send_buf.hdr_len);
    uint32_t first = BPF_CORE_READ(request, sg_list[0].length);
    uint32_t second = BPF_CORE_READ(request, sg_list[1].length);
    add_piece(slot, SECTION(RECORD_MAD, 0) | IN_KERNEL, mad, first, first + second);
    add_piece(slot, SECTION(RECORD_MAD, 0) | IN_KERNEL | CONTINUING, payload, second,
              first + second);
    end_record(draft, 0);
    return 0;
}

SEC("tp_btf/ib_mad_ib_send_mad")
int BPF_PROG(mad_sent, struct ib_mad_send_wr_private *request, struct ib_mad_qp_info *queue)
{
    return record_sent(SLOT_MAD_SENT, request, queue);
}

/* One that had to wait for room in the send queue. */
SEC("tp_btf/ib_mad_send_done_resend")
int BPF_PROG(mad_dequeued, struct ib_mad_send_wr_private *request, struct ib_mad_qp_info *queue)
{
    return record_sent(SLOT_MAD_DEQUEUED, request, queue);
}

static __always_inline void read_source_gid(struct ib_user_mad_hdr *header,
                                            struct ib_wc *completion, uint64_t grh)
{
    uint8_t first = 0;

    bpf_probe_read_kernel(&first, sizeof first, (void *)grh);
    if (completion->wc_flags & IB_WC_WITH_NETWORK_HDR_TYPE
            ? completion->network_hdr_type ==
                  bpf_core_enum_value(enum rdma_network_type, RDMA_NETWORK_IPV4)
            : first >> 4 != 6) {
        header->gid[MAPPED_IPV4_AT - 2] = header->gid[MAPPED_IPV4_AT - 1] = 0xff;
        bpf_probe_read_kernel(header->gid + MAPPED_IPV4_AT, 4, (void *)(grh + GRH_IPV4_SOURCE_AT));
    } else {
        bpf_probe_read_kernel(header->gid, sizeof header->gid, (void *)(grh + GRH_SGID_AT));
    }
}

/* Whose MAD this is shows only later, so it stays open like a call until then. */
SEC("tp_btf/ib_mad_recv_done_handler")
int BPF_PROG(mad_arrived, struct ib_mad_qp_info *queue, struct ib_wc *completion, void *header_at)
{
    if (!queue || !completion)
        return 0;

    uint64_t mad = as_number(header_at);
    struct draft *draft = start_own_mad(SLOT_MAD_ARRIVED, RECORD_UMAD_RECV, 0, queue);
    uint32_t length = completion->byte_len - GRH_LENGTH;
    struct ib_user_mad_hdr header = {.qpn = bpf_htonl(completion->src_qp),
                                     .lid = bpf_htons((uint16_t)completion->slid),
                                     .sl = completion->sl,
                                     .path_bits = completion->dlid_path_bits,
                                     .grh_present = completion->wc_flags & IB_WC_GRH,
                                     .pkey_index = completion->pkey_index};

    if (!draft)
        return 0;
    if (header.grh_present)
        read_source_gid(&header, completion, mad - GRH_LENGTH);
    add_value(draft, RECORD_OUTPUT, &header, sizeof header);
    add_piece(SLOT_MAD_ARRIVED, SECTION(RECORD_MAD, 0) | IN_KERNEL, mad,
              length < MAD_LENGTH ? length : MAD_LENGTH, length);
    make_call(draft);
    return 0;
}

static __always_inline int settle_arrival(uint32_t slot, unsigned flags)
{
    struct draft *draft = resume_record(slot, 0, false);

    if (!draft)
        return 0;
    draft->event.ended = draft->event.begun;
    return end_call(draft, flags);
}

SEC("tp_btf/ib_mad_recv_done_agent")
int BPF_PROG(mad_claimed, struct ib_mad_agent_private *claimant)
{
    bool theirs = claimant && is_programs((void *)ADDRESS_OF(claimant, agent));

    return settle_arrival(SLOT_MAD_CLAIMED, theirs ? EVENT_DISCARD : 0);
}

/* The driver answered it, or nobody wanted it. */
SEC("fexit/ib_mad_recv_done")
int BPF_PROG(mad_unclaimed)
{
    return settle_arrival(SLOT_MAD_UNCLAIMED, 0);
}

static __always_inline int record_qp(uint32_t slot, enum record_kind kind, struct ib_qp *qp,
                                     struct record_kernel_qp *change, int result)
{
    /* A program's QPs are in its calls, and QP0 and QP1 are no connections. */
    if (qp->uobject || (int)qp->qp_type <= IB_QPT_GSI)
        return 0;

    struct draft *draft = start_own(slot, kind, EVENT_ASIDE, qp->device);
    if (!draft)
        return 0;
    draft->event.driver = qp->device->ops.driver_id;
    draft->event.result = result;
    change->qpn = qp->qp_num;
    change->type = qp->qp_type;
    change->port = (uint8_t)qp->port;
    /* The QP is named after rdma_cm, which made it, and its PD after the module that wanted it. */
    add_text(draft, RECORD_PROGRAM, qp->pd ? qp->pd->res.kern_name : qp->res.kern_name);
    add_value(draft, RECORD_QP_CHANGE, change, sizeof *change);
    end_record(draft, 0);
    return 0;
}

SEC("fexit/_ib_modify_qp")
int BPF_PROG(qp_modified, struct ib_qp *qp, struct ib_qp_attr *attr, int mask, void *udata,
             int result)
{
    struct record_kernel_qp change = {
        .attr_mask = mask,
        .state = attr->qp_state,
        .path_mtu = attr->path_mtu,
        .rq_psn = attr->rq_psn,
        .sq_psn = attr->sq_psn,
        .dest_qp_num = attr->dest_qp_num,
        .access_flags = attr->qp_access_flags,
        .pkey_index = attr->pkey_index,
        .timeout = attr->timeout,
        .retry_cnt = attr->retry_cnt,
        .rnr_retry = attr->rnr_retry,
        .min_rnr_timer = attr->min_rnr_timer,
        .max_rd_atomic = attr->max_rd_atomic,
        .max_dest_rd_atomic = attr->max_dest_rd_atomic,
    };

    if (mask & IB_QP_AV) {
        change.dlid = dlid_of((void *)ADDRESS_OF(attr, ah_attr));
        change.is_global = attr->ah_attr.ah_flags & IB_AH_GRH;
    }
    if (change.is_global) {
        change.sgid_index = attr->ah_attr.grh.sgid_index;
        bpf_core_read(change.dgid, sizeof change.dgid, &attr->ah_attr.grh.dgid);
        bpf_core_read(change.sgid, sizeof change.sgid, &qp->av_sgid_attr->gid);
    }
    return record_qp(SLOT_QP_MODIFIED, RECORD_KERNEL_QP, qp, &change, result);
}

SEC("fentry/ib_destroy_qp_user")
int BPF_PROG(qp_destroyed, struct ib_qp *qp)
{
    return record_qp(SLOT_QP_DESTROYED, RECORD_KERNEL_QP_GONE, qp, &(struct record_kernel_qp){0},
                     0);
}

/* The driver traces only the commands that fail, and does not say on which adapter. */
SEC("tp_btf/mlx5_cmd")
int BPF_PROG(firmware_failed, const char *name, uint16_t opcode, uint16_t op_mod,
             const char *status_text, uint8_t status, uint32_t syndrome, int error)
{
    struct record_firmware_failure failure = {opcode, op_mod, status, syndrome, 0};
    struct draft *draft = start_own(SLOT_FIRMWARE, RECORD_FIRMWARE_FAILURE, EVENT_ASIDE, NULL);

    if (draft) {
        draft->event.driver = DRIVER_MLX5;
        draft->event.result = error;
        add_value(draft, RECORD_FIRMWARE_STATUS, &failure, sizeof failure);
        end_record(draft, 0);
    }
    return 0;
}

#endif
