/* Addresses, address handles and multicast groups.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "call_info.h"
#include "shared_rows.h"

#include <epan/to_str.h>

#define AH_HANDLE "AH handle", "ah.handle", AS_DEC, CALL(handle[VERBS_AH])
#define DGID "Destination GID", "dgid", AS_GID, NOTE(dgid)
#define FLOW_LABEL "Flow label", "flow_label", AS_HEX, CALL(address.flow_label)
#define SGID_INDEX "Source GID index", "sgid_index", AS_DEC, CALL(address.sgid_index)
#define HOP_LIMIT "Hop limit", "hop_limit", AS_DEC, CALL(address.hop_limit)
#define TRAFFIC_CLASS "Traffic class", "traffic_class", AS_DEC, CALL(address.traffic_class)
#define DLID "Destination LID", "dlid", AS_DEC, CALL(address.dlid)
#define SL "Service level", "sl", AS_DEC, CALL(address.sl)
#define PATH_BITS "Source path bits", "src_path_bits", AS_DEC
#define STATIC_RATE "Static rate", "static_rate", AS_ENUM(verbs_rate_names)
#define IS_GLOBAL "Has a GRH", "is_global", AS_BOOL, CALL(address.is_global)
#define PORT "Port", "port_num", AS_DEC, CALL(address.port_num)

/* clang-format off */
const field_row ah_attr_rows[] = {
    {AT(0, 16), DGID},
    {AT(16, 4), FLOW_LABEL},
    {AT(20, 1), SGID_INDEX},
    {AT(21, 1), HOP_LIMIT},
    {AT(22, 1), TRAFFIC_CLASS},
    {AT(24, 2), DLID},
    {AT(26, 1), SL},
    {AT(27, 1), PATH_BITS},
    {AT(28, 1), STATIC_RATE},
    {AT(29, 1), IS_GLOBAL},
    {AT(30, 1), PORT},
    END_OF_ROWS,
};

const field_row qp_dest_rows[] = {
    {AT(0, 16), DGID},
    {AT(16, 4), FLOW_LABEL},
    {AT(20, 2), DLID},
    {AT(24, 1), SGID_INDEX},
    {AT(25, 1), HOP_LIMIT},
    {AT(26, 1), TRAFFIC_CLASS},
    {AT(27, 1), SL},
    {AT(28, 1), PATH_BITS},
    {AT(29, 1), STATIC_RATE},
    {AT(30, 1), IS_GLOBAL},
    {AT(31, 1), PORT},
    END_OF_ROWS,
};
/* clang-format on */

static void derive_group(decoding *d, const field_span *span, proto_tree *tree _U_)
{
    if (d->summary.mcast_gid.seen)
        info_add(d, "gid=%s", tvb_ip6_to_str(d->pinfo->pool, d->tvb, (int)span->offset));
}

/* clang-format off */
static payload create = {56, ROWS(
    {AT(8, 8), USER_HANDLE},
    {AT(16, 4), PD_HANDLE},
    {AT(24, 32), NULL, "ah", AS_GROUP(ah_attr_rows), KEEP_ROWS})};

static payload group = {24, .derive = derive_group, ROWS(
    {AT(0, 16), "Multicast GID", "mcast.gid", AS_GID, NOTE(mcast_gid)},
    {AT(16, 4), QP_HANDLE},
    {AT(20, 2), "Multicast LID", "mcast.mlid", AS_HEX})};

static const command commands[] = {
    {5, "CREATE_AH", CREATES("create_ah", VERBS_AH), &create, STRUCT(4, {AT(0, 4), AH_HANDLE})},
    {6, "MODIFY_AH", VERB("modify_ah")},
    {7, "QUERY_AH", VERB("query_ah")},
    {8, "DESTROY_AH", DESTROYS("destroy_ah", VERBS_AH), STRUCT(4, {AT(0, 4), AH_HANDLE})},
    {30, "ATTACH_MCAST", ROLE("attach_mcast", VERB_ATTACH_MCAST), &group},
    {31, "DETACH_MCAST", ROLE("detach_mcast", VERB_DETACH_MCAST), &group},
    {0},
};

static const method methods[] = {
    {OBJECT_AH, 0, "AH_DESTROY", DESTROYS("destroy_ah", VERBS_AH),
        ATTRIBUTES({0, "DESTROY_AH_HANDLE", IN(4, AH_HANDLE)})},
    {0},
};
/* clang-format on */

const family address_family = {commands, .methods = methods};
