/* mlx5: commands that go straight to the firmware, and the capabilities that it reports.
 *
 * The firmware is big-endian on every host, and rows count bits as mlx5_ifc.h does.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "abi/routine_failures.h"
#include "dissect/uverbs/call_info.h"
#include "mlx5.h"

#define QUERY_HCA_CAP 0x100
#define CREATE_GENERAL_OBJECT 0xa00
#define DESTROY_GENERAL_OBJECT 0xa03
#define HEADER_SIZE 8
#define CAPABILITIES_AT 16

enum {
    CAP_GENERAL = 0,
    CAP_ODP = 2
};
enum {
    MAXIMUM,
    CURRENT,
    MODES
};

/* struct mlx5_ifc_odp_cap_bits: a block for each page fault scheme, then the one in use. */
#define SCHEME_SIZE 64
#define TRANSPORTS_AT 16
#define SCHEME_IN_USE_AT 192
#define ODP_OPERATIONS 6
enum {
    TRANSPORT_SCHEME,
    MEMORY_SCHEME,
    SCHEMES
};
enum {
    RC,
    UC,
    UD,
    XRC,
    DC,
    TRANSPORTS
};

const value_string mlx5_statuses[] = {
    {0x0, "OK"},
    {0x1, "Internal error"},
    {0x2, "Bad operation"},
    {0x3, "Bad parameter"},
    {0x4, "Bad system state"},
    {0x5, "Bad resource"},
    {0x6, "Resource busy"},
    {0x8, "Limits exceeded"},
    {0x9, "Bad resource state"},
    {0xa, "Bad index"},
    {0xf, "No resources"},
    {0x10, "Bad QP state"},
    {0x30, "Bad packet"},
    {0x40, "Too many outstanding CQEs"},
    {0x50, "Bad input length"},
    {0x51, "Bad output length"},
    {0, NULL},
};

static const value_string capability_types[] = {
    {0x0, "GENERAL"},
    {0x1, "ETHERNET_OFFLOADS"},
    {0x2, "ODP"},
    {0x3, "ATOMIC"},
    {0x4, "ROCE"},
    {0x5, "IPOIB_OFFLOADS"},
    {0x6, "IPOIB_ENHANCED_OFFLOADS"},
    {0x7, "FLOW_TABLE"},
    {0x8, "ESWITCH_FLOW_TABLE"},
    {0x9, "ESWITCH"},
    {0xc, "QOS"},
    {0xd, "DEBUG"},
    {0xf, "DEV_MEM"},
    {0x11, "TLS"},
    {0x13, "VDPA_EMULATION"},
    {0x14, "DEV_EVENT"},
    {0x15, "IPSEC"},
    {0x1a, "CRYPTO"},
    {0x1f, "MACSEC"},
    {0x20, "GENERAL_2"},
    {0x25, "PORT_SELECTION"},
    {0x26, "ADV_VIRTUALIZATION"},
    {0, NULL},
};

/* clang-format off */
static layout request_header = {"uverbs.mlx5.devx", ROWS(
    {0, 16, "Opcode", "opcode", AS_HEX_ENUM(mlx5_opcodes), CALL(devx.opcode)},
    {16, 16, "User context", "uid", AS_DEC})};

static layout plain_request = {"uverbs.mlx5.devx", ROWS({48, 16, "Modifier", "op_mod", AS_HEX})};

static layout object_request = {"uverbs.mlx5.devx",
    ROWS({48, 16, "Object type", "obj_type", AS_HEX})};

static layout capability_request = {"uverbs.mlx5.devx", ROWS(
    {48, 16, "Modifier", "op_mod", AS_HEX, NOTE(devx.op_mod)},
    {48, 15, "Capability type", "cap_type", AS_HEX_ENUM(capability_types)},
    {63, 1, "Current, not maximum", "cap_current", AS_BOOL},
    {64, 1, "Of another function", "other_function", AS_BOOL, NOTE(devx.other_function)},
    {80, 16, "Function", "function_id", AS_DEC})};

static layout response_header = {"uverbs.mlx5.devx", ROWS(
    {0, 8, "Firmware status", "status", AS_HEX_ENUM(mlx5_statuses), CALL(devx.status)},
    {32, 32, "Syndrome", "syndrome", AS_HEX, CALL(devx.syndrome)})};
/* clang-format on */

/* Some of struct mlx5_ifc_cmd_hca_cap_bits */
static const field_row general_rows[] = {
    {538, 1, "DC transport", "dct", AS_BOOL},
    {551, 1, "On-demand paging", "pg", AS_BOOL},
    {559, 1, "VECTOR_CALC", "vector_calc", AS_BOOL, CALL(device.vector_calc)},
    {1470, 1, "Compression of 128-byte CQEs", "cqe_compression_128", AS_BOOL},
    {1471, 1, "CQE compression", "cqe_compression", AS_BOOL},
    {1488, 16, "Max compressed CQEs", "cqe_compression_max_num", AS_DEC},
    END_OF_ROWS,
};

static const field_row odp_rows[TRANSPORTS] = {
    [RC] = {0, 32, "ODP for RC", "rc_odp_caps", AS_FLAGS(odp_flags)},
    [UC] = {0, 32, "ODP for UC", "uc_odp_caps", AS_FLAGS(odp_flags)},
    [UD] = {0, 32, "ODP for UD", "ud_odp_caps", AS_FLAGS(odp_flags)},
    [XRC] = {0, 32, "ODP for XRC", "xrc_odp_caps", AS_FLAGS(odp_flags)},
    [DC] = {0, 32, "ODP for DC", "dc_odp_caps", AS_FLAGS(odp_flags)},
};

static const field_row scheme_rows[] = {
    {SCHEME_IN_USE_AT * 8, 1, "Memory page fault scheme", "mem_page_fault", AS_BOOL},
    END_OF_ROWS,
};

/* What the device could do, and what it is set to do, go under different names. */
static struct mode_fields {
    const char *prefixes[SCHEMES];
    layout general, scheme;
    const field *odp[SCHEMES][TRANSPORTS];
} modes[MODES] = {
    [MAXIMUM] = {.prefixes = {"uverbs.mlx5.max", "uverbs.mlx5.max.memory_scheme"}},
    [CURRENT] = {.prefixes = {"uverbs.mlx5", "uverbs.mlx5.memory_scheme"}},
};

static int ett_scheme = UNREGISTERED;

void mlx5_devx_register(int proto)
{
    layout *const layouts[] = {&request_header, &plain_request, &object_request,
                               &capability_request, &response_header};
    int *ett[] = {&ett_scheme};

    mlx5_objects_register(proto);
    proto_register_subtree_array(ett, G_N_ELEMENTS(ett));
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
        layout_register(proto, layouts[i]);
    for (struct mode_fields *mode = modes; mode < modes + MODES; mode++) {
        mode->general = (layout){mode->prefixes[TRANSPORT_SCHEME], .rows = general_rows};
        mode->scheme = (layout){mode->prefixes[TRANSPORT_SCHEME], .rows = scheme_rows};
        layout_register(proto, &mode->general);
        layout_register(proto, &mode->scheme);
        for (size_t scheme = 0; scheme < SCHEMES; scheme++) {
            for (size_t i = 0; i < TRANSPORTS; i++)
                mode->odp[scheme][i] = field_register(proto, mode->prefixes[scheme], &odp_rows[i]);
        }
    }
}

static field_span big_endian(const field_span *span)
{
    field_span firmware = *span;

    firmware.encoding = ENC_BIG_ENDIAN;
    return firmware;
}

static void dissect_request(decoding *d, const field_span *buffer, proto_tree *tree)
{
    field_span span = big_endian(buffer);
    const layout *rest = &plain_request;

    layout_dissect(&request_header, &span, tree, &d->summary);
    if (!d->summary.call.devx.opcode.seen)
        return;

    uint32_t opcode = (uint32_t)d->summary.call.devx.opcode.number;
    d->summary.call.firmware_query = firmware_query_is_optional(opcode);
    if (opcode == QUERY_HCA_CAP)
        rest = &capability_request;
    else if (opcode >= CREATE_GENERAL_OBJECT && opcode <= DESTROY_GENERAL_OBJECT)
        rest = &object_request;
    layout_dissect(rest, &span, tree, &d->summary);
    d->summary.call.devx.command = val_to_str(d->pinfo->pool, opcode, mlx5_opcodes, "opcode=0x%x");
    info_add(d, "%s", d->summary.call.devx.command);

    uint32_t op_mod = (uint32_t)d->summary.devx.op_mod.number;
    if (d->summary.devx.op_mod.seen)
        info_add(d, "%s %s", val_to_str(d->pinfo->pool, op_mod / 2, capability_types, "type=0x%x"),
                 op_mod % 2 == CURRENT ? "current" : "maximum");
    if (opcode != QUERY_HCA_CAP) {
        field_span body = span_from(&span, HEADER_SIZE);
        mlx5_object_dissect(d, REQUEST, &span, tree);
        add_undecoded(tree, &body);
    }
}

/* The firmware lists the operations from the top bit down, and verbs from the bottom up. */
static uint64_t in_verbs_order(uint64_t word)
{
    uint64_t flags = 0;

    for (unsigned bit = 0; bit < ODP_OPERATIONS; bit++)
        flags |= (word >> (31 - bit) & 1) << bit;
    return flags;
}

/* Returns the capabilities for DC. */
static field_value dissect_scheme(const field *const *fields, const field_span *scheme,
                                  proto_tree *tree)
{
    field_value caps = {0};

    for (unsigned i = 0; i < TRANSPORTS; i++) {
        field_span bytes = span_slice(scheme, TRANSPORTS_AT + 4 * i, 4);
        caps = span_number(&bytes, 0, 4);
        if (!caps.seen)
            break;

        uint64_t others = caps.number & UINT32_MAX >> ODP_OPERATIONS;
        caps.number = in_verbs_order(caps.number);
        proto_item *item = add_number(tree, fields[i], &bytes, caps.number);
        if (others)
            proto_item_append_text(item, ", unknown firmware bits 0x%08" PRIx64, others);
    }
    return caps;
}

/* libmlx5 reads the first block, even where the kernel has moved to the second. */
static void dissect_odp(decoding *d, unsigned mode, const field_span *caps, proto_tree *tree)
{
    field_value dc = dissect_scheme(modes[mode].odp[TRANSPORT_SCHEME], caps, tree);
    field_span second = span_slice(caps, SCHEME_SIZE, SCHEME_SIZE);

    if (dc.seen)
        info_add(d, "dc_odp=0x%" PRIx64, dc.number);
    if (mode == CURRENT)
        d->summary.call.device.dc_odp_caps = dc;
    layout_dissect(&modes[mode].scheme, caps, tree, NULL);
    if (span_number(caps, SCHEME_IN_USE_AT, 1).number & 0x80)
        dissect_scheme(modes[mode].odp[MEMORY_SCHEME], &second,
                       proto_tree_add_subtree(tree, d->tvb, (int)second.offset, SCHEME_SIZE,
                                              ett_scheme, NULL,
                                              "Memory scheme, which the kernel uses"));
}

static void dissect_general(decoding *d, unsigned mode, const field_span *caps, proto_tree *tree)
{
    const field_value *vector_calc = &d->summary.call.device.vector_calc;

    layout_dissect(&modes[mode].general, caps, tree, mode == CURRENT ? &d->summary : NULL);
    if (vector_calc->seen)
        info_add(d, "vector_calc=%" PRIu64, vector_calc->number);
}

static void dissect_response(decoding *d, const field_span *buffer, proto_tree *tree)
{
    const call_summary *summary = &d->summary;
    field_span span = big_endian(buffer);
    field_span body = span_from(&span, HEADER_SIZE);
    field_span caps = span_from(&span, CAPABILITIES_AT);
    uint64_t op_mod = summary->devx.op_mod.number;

    layout_dissect(&response_header, &span, tree, &d->summary);
    d->summary.call.devx.status_name =
        try_val_to_str((uint32_t)summary->call.devx.status.number, mlx5_statuses);
    if (summary->call.devx.status.number)
        info_add(d, "%s",
                 val_to_str(d->pinfo->pool, (uint32_t)summary->call.devx.status.number,
                            mlx5_statuses, "status=0x%x"));
    if (summary->call.devx.status.number && summary->call.devx.syndrome.seen)
        info_add(d, "syndrome=0x%" PRIx64, summary->call.devx.syndrome.number);
    /* After a failure the rest is not an answer. */
    if (summary->call.devx.status.number || !call_succeeded(d))
        return;

    mlx5_object_dissect(d, RESPONSE, &span, tree);

    bool own_caps =
        summary->devx.other_function.seen && !summary->devx.other_function.number && !span.redacted;
    if (own_caps && op_mod / 2 == CAP_GENERAL)
        dissect_general(d, op_mod % 2, &caps, tree);
    else if (own_caps && op_mod / 2 == CAP_ODP)
        dissect_odp(d, op_mod % 2, &caps, tree);
    else
        add_undecoded(tree, &body);
}

payload mlx5_devx_request = {.tail = dissect_request};
payload mlx5_devx_response = {.tail = dissect_response};
