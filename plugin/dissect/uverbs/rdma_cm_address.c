/* Addresses and paths in rdma_cm's commands.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "rdma_cm.h"

#include "call_info.h"
#include "shared_rows.h"

#include <epan/to_str.h>

#define IN6_SIZE 28
#define STORAGE_SIZE 128
#define NO_DEVICE UINT32_MAX

static const value_string families[] = {
    {FAMILY_UNSPECIFIED, "AF_UNSPEC"},
    {FAMILY_INET, "AF_INET"},
    {FAMILY_INET6, "AF_INET6"},
    {FAMILY_IB, "AF_IB"},
    {0, NULL},
};

static const field_flag path_flags[] = {
    {0, "GMP", "gmp"},
    {1, "PRIMARY", "primary"},
    {2, "ALTERNATE", "alternate"},
    {3, "OUTBOUND", "outbound"},
    {4, "INBOUND", "inbound"},
    {5, "INBOUND_REVERSE", "inbound_reverse"},
    {0},
};

static const char *address_text(decoding *d, const field_span *span)
{
    wmem_allocator_t *pool = d->pinfo->pool;
    uint64_t family = span_number(span, 0, 2).number;
    int at = (int)span->offset;

    if (span_captured(span) < IN6_SIZE)
        return NULL;
    if (family == FAMILY_INET)
        return wmem_strdup_printf(pool, "%s:%u", tvb_ip_to_str(pool, d->tvb, at + 4),
                                  tvb_get_ntohs(d->tvb, at + 2));
    if (family == FAMILY_INET6)
        return wmem_strdup_printf(pool, "[%s]:%u", tvb_ip6_to_str(pool, d->tvb, at + 8),
                                  tvb_get_ntohs(d->tvb, at + 2));
    return family == FAMILY_IB ? tvb_ip6_to_str(pool, d->tvb, at + 8) : NULL;
}

/* Call it only for an address that address_text() could read. */
static void keep_address(const field_span *span, verbs_socket_address *kept)
{
    int at = (int)span->offset;

    *kept = (verbs_socket_address){.family = (uint16_t)span_number(span, 0, 2).number};
    if (kept->family != FAMILY_IB)
        kept->port = tvb_get_ntohs(span->tvb, at + 2);
    if (kept->family == FAMILY_INET) {
        kept->ip[10] = kept->ip[11] = 0xff;
        tvb_memcpy(span->tvb, &kept->ip[12], at + 4, 4);
    } else {
        tvb_memcpy(span->tvb, kept->ip, at + 8, sizeof kept->ip);
    }
}

/* A request's destination comes after its source, and replaces it in the summary. */
static void note_address(decoding *d, const field_span *span, const char *label,
                         verbs_socket_address *kept)
{
    const char *text = address_text(d, span);

    if (!text)
        return;
    keep_address(span, kept);
    info_add(d, "%s=%s", label, text);
    if (d->direction == REQUEST)
        d->summary.call.cm.address = text;
}

static void note_source(decoding *d, const field_span *span, proto_tree *tree _U_)
{
    note_address(d, span, "src", &d->summary.call.cm.source);
}

static void note_destination(decoding *d, const field_span *span, proto_tree *tree _U_)
{
    note_address(d, span, "dst", &d->summary.call.cm.destination);
}

#define FAMILY(name) IF_IS(0, 2, FAMILY_##name)
#define SOCKET_ADDRESS                                                                             \
    ROWS({AT(0, 2), "Family", "family", AS_ENUM(families)}),                                       \
        PARTS(                                                                                     \
            {FAMILY(INET), ROW(AT(4, 4), "Address", "ipv4", AS_IPV4)},                             \
            {FAMILY(INET), ROW(AT(2, 2), "Port", "port", AS_DEC, .network = true)},                \
            {FAMILY(INET6), ROW(AT(8, 16), "Address", "ipv6", AS_GID)},                            \
            {FAMILY(INET6), ROW(AT(2, 2), "Port", "port", AS_DEC, .network = true)},               \
            {FAMILY(INET6), ROW(AT(24, 4), "Scope", "scope_id", AS_DEC)},                          \
            {FAMILY(IB), ROW(AT(8, 16), "GID", "gid", AS_GID)},                                    \
            {FAMILY(IB), ROW(AT(2, 2), "P_Key", "pkey", AS_HEX, .network = true)},                 \
            {FAMILY(IB), ROW(AT(24, 8), "Service ID", "sid", AS_HEX, .network = true)},            \
            {FAMILY(IB), ROW(AT(32, 8), "Service ID mask", "sid_mask", AS_HEX, .network = true)})
#define SOURCE "uverbs.cm.src", .title = "Source", .derive = note_source, SOCKET_ADDRESS
#define DESTINATION                                                                                \
    "uverbs.cm.dst", .title = "Destination", .derive = note_destination, SOCKET_ADDRESS

payload cm_source = {IN6_SIZE, SOURCE};
payload cm_destination = {IN6_SIZE, DESTINATION};
payload cm_any_source = {STORAGE_SIZE, SOURCE};
payload cm_any_destination = {STORAGE_SIZE, DESTINATION};

#define DGID "Destination GID", "dgid", AS_GID, NOTE(path_dgid)
#define SGID "Source GID", "sgid", AS_GID, NOTE(path_sgid)
#define DLID "Destination LID", "dlid", AS_DEC, .network = true
#define SLID "Source LID", "slid", AS_DEC, .network = true
#define RAW_TRAFFIC "Raw traffic", "raw_traffic", AS_BOOL
#define FLOW_LABEL "Flow label", "flow_label", AS_HEX, .network = true
#define HOP_LIMIT "Hop limit", "hop_limit", AS_DEC
#define TRAFFIC_CLASS "Traffic class", "traffic_class", AS_DEC
#define REVERSIBLE "Reversible", "reversible", AS_BOOL
#define NUMB_PATH "Paths", "numb_path", AS_DEC
#define PKEY "P_Key", "pkey", AS_HEX, .network = true
#define SL "Service level", "sl", AS_DEC
#define MTU_SELECTOR "MTU selector", "mtu_selector", AS_DEC
#define MTU "MTU", "mtu", AS_ENUM(ib_mtu_names)
#define RATE_SELECTOR "Rate selector", "rate_selector", AS_DEC
#define RATE "Rate", "rate", AS_ENUM(verbs_rate_names)
#define LIFE_SELECTOR "Packet lifetime selector", "packet_life_time_selector", AS_DEC
#define LIFE "Packet lifetime", "packet_life_time", AS_DEC
#define PREFERENCE "Preference", "preference", AS_DEC

/* clang-format off */
/* struct ib_user_path_rec */
static payload path = {64, "uverbs.cm.path", .title = "Path", ROWS(
    {AT(0, 16), DGID},
    {AT(16, 16), SGID},
    {AT(32, 2), DLID},
    {AT(34, 2), SLID},
    {AT(36, 4), RAW_TRAFFIC},
    {AT(40, 4), FLOW_LABEL},
    {AT(44, 4), REVERSIBLE},
    {AT(48, 4), MTU},
    {AT(52, 2), PKEY},
    {AT(54, 1), HOP_LIMIT},
    {AT(55, 1), TRAFFIC_CLASS},
    {AT(56, 1), NUMB_PATH},
    {AT(57, 1), SL},
    {AT(58, 1), MTU_SELECTOR},
    {AT(59, 1), RATE_SELECTOR},
    {AT(60, 1), RATE},
    {AT(61, 1), LIFE_SELECTOR},
    {AT(62, 1), LIFE},
    {AT(63, 1), PREFERENCE})};

/* A PathRecord as it is on the wire, in bits. */
static const field_row wire_path_rows[] = {
    {0, 64, "Service ID", "service_id", AS_HEX, .network = true},
    {64, 128, DGID},
    {192, 128, SGID},
    {320, 16, DLID},
    {336, 16, SLID},
    {352, 1, RAW_TRAFFIC},
    {356, 20, FLOW_LABEL},
    {376, 8, HOP_LIMIT},
    {384, 8, TRAFFIC_CLASS},
    {392, 1, REVERSIBLE},
    {393, 7, NUMB_PATH},
    {400, 16, PKEY},
    {416, 12, "QoS class", "qos_class", AS_DEC},
    {428, 4, SL},
    {432, 2, MTU_SELECTOR},
    {434, 6, MTU},
    {440, 2, RATE_SELECTOR},
    {442, 6, RATE},
    {448, 2, LIFE_SELECTOR},
    {450, 6, LIFE},
    {456, 8, PREFERENCE},
    END_OF_ROWS,
};

payload cm_path_data = {72, "uverbs.cm.path", .title = "Path", ROWS(
    {AT(0, 4), "Flags", "flags", AS_FLAGS(path_flags)},
    {AT(8, 64), INLINE(wire_path_rows)})};

/* struct ib_user_service_rec */
static payload service = {176, "uverbs.cm.service", .title = "Service", ROWS(
    {AT(0, 8), "Service ID", "id", AS_HEX, .network = true},
    {AT(8, 16), "GID", "gid", AS_GID},
    {AT(24, 2), PKEY},
    {AT(28, 4), "Lease (s)", "lease", AS_DEC, .network = true},
    {AT(32, 16), "Key", "key", AS_BYTES, .secret = true},
    {AT(48, 64), "Name", "name", AS_TEXT},
    {AT(112, 64), "Data", "data", AS_BYTES})};

#define NODE_GUID "Node GUID", "node_guid", AS_HEX, .network = true, CALL(cm.node_guid)
#define PORT "Port", "port_num", AS_DEC, CALL(cm.port_num)
#define NUM_PATHS "Paths", "num_paths", AS_DEC
/* Kernels before 5.8 leave the library's "no device" in its place. */
#define DEVICE_INDEX(at)                                                                           \
    UNLESS_IS(at, 4, NO_DEVICE), ROW(AT(at, 4), "Device index", "ibdev_index", AS_DEC)

payload cm_route = {208, "uverbs.cm",
    ROWS(
        {AT(0, 8), NODE_GUID},
        {AT(192, 4), NUM_PATHS},
        {AT(196, 1), PORT}),
    PARTS(
        {DEVICE_INDEX(200)},
        {NESTED(136, &cm_source)},
        {NESTED(164, &cm_destination)},
        {IF_IN(192, 4, 1, 2), NESTED(8, &path)},
        {IF_IS(192, 4, 2), NESTED(72, &path)})};

payload cm_addresses = {280, "uverbs.cm",
    ROWS(
        {AT(0, 8), NODE_GUID},
        {AT(8, 1), PORT},
        {AT(10, 2), PKEY},
        {AT(12, 2), CM_SRC_SIZE},
        {AT(14, 2), CM_DST_SIZE}),
    PARTS(
        {DEVICE_INDEX(272)},
        {NESTED(16, &cm_any_source)},
        {NESTED(144, &cm_any_destination)})};
/* clang-format on */

/* The kernel counts every path or service, and returns those that fit. */
static void dissect_those_that_fit(decoding *d, const payload *element, const field_span *span,
                                   proto_tree *tree)
{
    field_span rest = span_from(span, 8);

    payload_dissect_array(d, element,
                          MIN(span_number(span, 0, 4).number, rest.length / element->size),
                          element->size, &rest, tree);
}

static void dissect_paths(decoding *d, const field_span *span, proto_tree *tree)
{
    dissect_those_that_fit(d, &cm_path_data, span, tree);
}

static void dissect_services(decoding *d, const field_span *span, proto_tree *tree)
{
    dissect_those_that_fit(d, &service, span, tree);
}

/* clang-format off */
payload cm_paths = {8, "uverbs.cm", ROWS({AT(0, 4), NUM_PATHS}), .element = &cm_path_data,
    .tail = dissect_paths};
payload cm_services = {8, "uverbs.cm", ROWS({AT(0, 4), "Services", "num_service_recs", AS_DEC}),
    .element = &service, .tail = dissect_services};
/* clang-format on */
