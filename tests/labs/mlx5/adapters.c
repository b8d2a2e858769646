/* The stand-in's answers. They are planted through the uAPI headers' own structures, and
 * neighbouring members differ, so that a decoder with a wrong offset cannot agree by luck.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "adapters.h"

#include <endian.h>
#include <stdbool.h>
#include <string.h>

#define GUID 0x0200000000a1b2c0ULL /* locally administered: it belongs to no vendor */
#define RAW_PACKET (1U << IB_UVERBS_QPT_RAW_PACKET)

struct mlx5_ib_alloc_ucontext_resp adapter_context(void)
{
    /* With tot_bfregs 0, libmlx5 maps nothing until it needs a doorbell. */
    return (struct mlx5_ib_alloc_ucontext_resp){
        .qp_tab_size = 1 << 17,
        .bf_reg_size = 512,
        .cache_line_size = 64,
        .max_sq_desc_sz = 1024,
        .max_rq_desc_sz = 512,
        .max_send_wqebb = 32768,
        .max_recv_wr = 16384,
        .max_srq_recv_wr = 32767,
        .num_ports = 1,
        .comp_mask = MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_ECE,
        .response_length = sizeof(struct mlx5_ib_alloc_ucontext_resp),
        .cqe_version = 1,
        .cmds_supp_uhw = MLX5_USER_CMDS_SUPP_UHW_QUERY_DEVICE,
        .log_uar_size = 12,
        .num_uars_per_page = 1,
        .num_dyn_bfregs = 1024,
    };
}

/* The limits of an E810, from the kernel's irdma driver. */
struct irdma_alloc_ucontext_resp adapter_irdma_context(void)
{
    return (struct irdma_alloc_ucontext_resp){
        .kernel_ver = IRDMA_ABI_VER,
        .max_hw_wq_frags = 13,
        .max_hw_read_sges = 13,
        .max_hw_inline = 101,
        .max_hw_rq_quanta = 32768,
        .max_hw_wq_quanta = 32768,
        .min_hw_cq_size = 1,
        .max_hw_cq_size = 1048575,
        .max_hw_sq_chunk = 8,
        .hw_rev = 2,
    };
}

static struct ib_uverbs_query_device_resp base_device(int adapter)
{
    return (struct ib_uverbs_query_device_resp){
        .fw_ver = adapter == 0 ? 28ULL << 32 | 39 << 16 | 1002 : 12ULL << 32 | 28 << 16 | 2006,
        .node_guid = htobe64(GUID + 1 + (uint64_t)adapter),
        .sys_image_guid = htobe64(GUID),
        .max_mr_size = UINT64_MAX,
        .page_size_cap = ~0xfffULL,
        .vendor_id = 0x02c9,
        .vendor_part_id = adapter == 0 ? 4129 : 4115,
        .hw_ver = 0xa0,
        .max_qp = 131072,
        .max_qp_wr = 32768,
        .device_cap_flags = 0x21361c36 | (uint32_t)adapter,
        .max_sge = 30,
        .max_sge_rd = 29,
        .max_cq = 16777216,
        .max_cqe = 4194303,
        .max_mr = 16777215,
        .max_pd = 8388608,
        .max_qp_rd_atom = 16,
        .max_ee_rd_atom = 3,
        .max_res_rd_atom = 2097152,
        .max_qp_init_rd_atom = 15,
        .max_ee_init_rd_atom = 4,
        .atomic_cap = 1,
        .max_ee = 5,
        .max_rdd = 6,
        .max_mw = 16777214,
        .max_raw_ipv6_qp = 7,
        .max_raw_ethy_qp = 8,
        .max_mcast_grp = 2097151,
        .max_mcast_qp_attach = 240,
        .max_total_mcast_qp_attach = 503316480,
        .max_ah = 2147483647,
        .max_fmr = 9,
        .max_map_per_fmr = 10,
        .max_srq = 8388607,
        .max_srq_wr = 32767,
        .max_srq_sge = 31,
        .max_pkeys = 128,
        .local_ca_ack_delay = 17,
        .phys_port_cnt = 1,
    };
}

struct ib_uverbs_ex_query_device_resp adapter_device(int adapter)
{
    struct ib_uverbs_ex_query_device_resp device = {
        .base = base_device(adapter),
        .response_length = sizeof device,
        .odp_caps = {.general_caps = 1, .per_transport_caps = {0x0f, 0, 0x01}},
        .timestamp_mask = INT64_MAX,
        .hca_core_clock = 156250,
        .rss_caps = {RAW_PACKET, 1048576, 2048, 0},
        .max_wq_type_rq = 8388606,
        .raw_packet_caps = 0x5,
        .tm_caps = {64, 127, 1, 32768, 2, 0},
        .cq_moderation_caps = {65535, 4095, 0},
    };

    /* Bits 0 and 32 are the ones that a careless decoder takes for VECTOR_CALC. */
    device.device_cap_flags_ex = device.base.device_cap_flags | 0x11ULL << 32;
    if (adapter == 0) {
        device.odp_caps.general_caps = 3;
        device.odp_caps.per_transport_caps.rc_odp_caps = 0x3f;
        device.odp_caps.per_transport_caps.uc_odp_caps = 0x05;
        device.odp_caps.per_transport_caps.ud_odp_caps = 0x21;
        device.xrc_odp_caps = 0x3d;
        device.max_dm_size = 131072;
    }
    return device;
}

struct mlx5_ib_query_device_resp adapter_mlx5_device(int adapter)
{
    return (struct mlx5_ib_query_device_resp){
        .response_length = sizeof(struct mlx5_ib_query_device_resp),
        .tso_caps = {262144, RAW_PACKET},
        .rss_caps = {0x800000ff, 1, {0}},
        /* Adapter 1 lists formats although it cannot compress. */
        .cqe_comp_caps = {adapter == 0 ? 64 : 0, adapter == 0 ? 7 : 3},
        .packet_pacing_caps = {1, 400000000, RAW_PACKET, 1, {0}},
        .mlx5_ib_support_multi_pkt_send_wqes = 6,
        .flags = adapter == 0 ? 3 : 0,
        .sw_parsing_caps = {7, RAW_PACKET},
        .striding_rq_caps = {6, 13, 3, 16, RAW_PACKET, 0},
        .tunnel_offloads_caps = 5,
        .dci_streams_caps = {4, 2},
    };
}

struct ib_uverbs_query_port_resp_ex adapter_port(int adapter)
{
    return (struct ib_uverbs_query_port_resp_ex){
        .legacy_resp =
            {
                .port_cap_flags = 0xa751e848,
                .max_msg_sz = 1 << 30,
                .bad_pkey_cntr = 11,
                .qkey_viol_cntr = 12,
                .gid_tbl_len = 2,
                .pkey_tbl_len = 128,
                .lid = (uint16_t)(24 + 8 * adapter),
                .sm_lid = 9,
                .state = 4,
                .max_mtu = 5,
                .active_mtu = 4,
                .lmc = 3,
                .max_vl_num = 4,
                .sm_sl = 6,
                .subnet_timeout = 18,
                .init_type_reply = 7,
                .active_width = 2,
                .active_speed = adapter == 0 ? 128 : 32,
                .phys_state = 5,
                .link_layer = 1,
            },
        .port_cap_flags2 = adapter == 0 ? 0x0432 : 0x0002,
    };
}

static void put_be32(uint8_t *at, uint32_t value)
{
    value = htobe32(value);
    memcpy(at, &value, sizeof value);
}

static void general_capabilities(uint8_t *cap)
{
    cap[67] = 0x20;  /* dct */
    cap[68] = 0x01;  /* pg */
    cap[69] = 0x01;  /* vector_calc */
    cap[183] = 0x01; /* cqe_compression */
    cap[187] = 64;   /* cqe_compression_max_num */
}

static void odp_capabilities(uint8_t *cap, bool current)
{
    put_be32(cap + 16, 0xfc000000);
    put_be32(cap + 20, 0xa0000000);
    put_be32(cap + 24, 0x84000000);
    put_be32(cap + 28, 0xbc000000);
    put_be32(cap + 32, current ? 0xac000000 : 0xfc000000);
}

int adapter_command(int adapter, const uint8_t *in, uint8_t *out, size_t out_length)
{
    enum {
        QUERY_HCA_CAP = 0x100,
        GENERAL = 0,
        ODP = 2,
        HEADER = 16,
        BAD_PARAMETER = 3
    };
    unsigned opcode = (unsigned)in[0] << 8 | in[1];
    unsigned op_mod = (unsigned)in[6] << 8 | in[7];
    unsigned type = op_mod / 2;

    memset(out, 0, out_length);
    if (opcode != QUERY_HCA_CAP || out_length < HEADER + 256) {
        out[0] = BAD_PARAMETER;
        put_be32(out + 4, 0x5eed01);
    } else if (adapter == 0 && type == GENERAL) {
        general_capabilities(out + HEADER);
    } else if (adapter == 0 && type == ODP) {
        odp_capabilities(out + HEADER, op_mod % 2 == 1);
    }
    return out[0];
}
