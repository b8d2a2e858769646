/* The values that findings about connections name, as parts of a format. See VALUE() in finding.h.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_DIAGNOSIS_VALUES_H
#define RDMASHARK_DIAGNOSIS_VALUES_H

#include "checks/finding.h"

#include <inttypes.h>

#define V_CALLER VALUE_TEXT("caller", "%s")
#define V_DEST_QP_NUM VALUE("dest_qp_num", "0x%x")
#define V_DEVICE VALUE_TEXT("device", "%s")
#define V_EXPECTED VALUE("expected", "0x%x")
#define V_FAILED_CALL VALUE_TEXT("failed_call", "%s")
#define V_GID_TYPE VALUE_TEXT("gid_type", "%s")
#define V_HOST VALUE_TEXT("host", "%s")
#define V_LENGTH VALUE("length", "%" PRIu64)
#define V_MAX_DEST_RD_ATOMIC VALUE("max_dest_rd_atomic", "%u")
#define V_MAX_RD_ATOMIC VALUE("max_rd_atomic", "%u")
#define V_MEMORY_ADDRESS VALUE_TEXT("address", "0x%" PRIx64)
#define V_MIN_RNR_TIMER VALUE("min_rnr_timer", "%u")
#define V_MISSING VALUE_TEXT("missing", "%s")
#define V_MORE_RIVALS VALUE("more_rivals", "%u")
#define V_OTHER_QPN VALUE("other_qpn", "0x%x")
#define V_PATH_MTU VALUE("path_mtu", "%u")
#define V_PEER_END VALUE_TEXT("peer_end", "%s")
#define V_PEER_GID_TYPE VALUE_TEXT("peer_gid_type", "%s")
#define V_PEER_INDEX VALUE("peer_index", "%u")
#define V_PEER_PATH_MTU VALUE("peer_path_mtu", "%u")
#define V_PEER_PKEY VALUE("peer_pkey", "0x%04x")
#define V_PEER_QPN VALUE("peer_qpn", "0x%x")
#define V_PEER_SGID_INDEX VALUE("peer_sgid_index", "%u")
#define V_PEER_STATE VALUE_TEXT("peer_state", "%s")
#define V_PEER_TYPE VALUE_TEXT("peer_type", "%s")
#define V_PKEY VALUE("pkey", "0x%04x")
#define V_PORT VALUE("port", "%u")
#define V_PREFIX_LENGTH VALUE("prefix_length", "%u")
#define V_QPN VALUE("qpn", "0x%x")
#define V_RECEIVE_LENGTH VALUE("receive_length", "%" PRIu64)
#define V_REGION_LENGTH VALUE("region_length", "%" PRIu64)
#define V_REGISTERED VALUE("registered", "0x%x")
#define V_RETRY_CNT VALUE("retry_cnt", "%u")
#define V_RKEY VALUE("rkey", "0x%x")
#define V_RNR_RETRY VALUE("rnr_retry", "%u")
#define V_ROUTABLE_INDEX VALUE("routable_index", "%u")
#define V_RQ_PSN VALUE("rq_psn", "0x%x")
#define V_SGID_INDEX VALUE("sgid_index", "%u")
#define V_SHARED VALUE_TEXT("shared", "%s")
#define V_SHARING VALUE("sharing", "%u")
#define V_SQ_PSN VALUE("sq_psn", "0x%x")
#define V_STATUS VALUE("status", "%u")
#define V_TIMEOUT VALUE("timeout", "%u")
#define V_TYPE VALUE_TEXT("type", "%s")
#define V_VENDOR_ERR VALUE("vendor_err", "0x%x")

#endif
