/* Fields and lists of names that more than one verb family uses.
 *
 * A field that several structures hold is a macro with all of its row but the place.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_SHARED_ROWS_H
#define RDMASHARK_SHARED_ROWS_H

#include "base/number_names.h"
#include "catalog.h"

extern const value_string port_spaces[], completion_opcodes[];
extern const field_flag send_flags[];
extern const field_flag odp_flags[], qp_type_flags[], rx_hash_fields[], rx_hash_functions[];

/* The structures ib_uverbs_ah_attr, ib_uverbs_qp_dest, ib_uverbs_sge and ib_uverbs_buffer_desc */
extern const field_row ah_attr_rows[], qp_dest_rows[];
extern payload sge_struct, buffer_desc_struct;

#define PD_HANDLE "PD handle", "pd.handle", AS_DEC, CALL(handle[VERBS_PD])
#define MR_HANDLE "MR handle", "mr.handle", AS_DEC, CALL(handle[VERBS_MR])
#define DM_HANDLE "Device memory handle", "dm.handle", AS_DEC, CALL(handle[VERBS_DM])
#define DM_LENGTH "Length", "dm.length", AS_DEC, NOTE(dm_length)
#define CQ_HANDLE "CQ handle", "cq.handle", AS_DEC, CALL(handle[VERBS_CQ])
#define QP_HANDLE "QP handle", "qp.handle", AS_DEC, CALL(handle[VERBS_QP])
#define SRQ_HANDLE "SRQ handle", "srq.handle", AS_DEC, CALL(handle[VERBS_SRQ])
#define XRCD_HANDLE "XRCD handle", "xrcd.handle", AS_DEC, CALL(handle[VERBS_XRCD])
#define TABLE_HANDLE                                                                               \
    "Indirection table handle", "rwq_ind_tbl.handle", AS_DEC, CALL(handle[VERBS_RWQ_IND_TBL])
#define FLOW_HANDLE "Flow handle", "flow.handle", AS_DEC, CALL(handle[VERBS_FLOW])
#define FLOW_ACTION_HANDLE                                                                         \
    "Flow action handle", "flow_action.handle", AS_DEC, CALL(handle[VERBS_FLOW_ACTION])
#define COUNTERS_HANDLE "Counters handle", "counters.handle", AS_DEC, CALL(handle[VERBS_COUNTERS])
#define EVENT_FD "Event descriptor", "async.fd", AS_SIGNED, CALL(handle[VERBS_ASYNC_EVENT])
#define USER_HANDLE "User handle", "user_handle", AS_HEX, CALL(user_handle)
#define EVENTS_REPORTED "Events reported", "events_reported", AS_DEC
#define COMP_MASK "Compatibility mask", "comp_mask", AS_HEX
#define RESPONSE_LENGTH "Response length", "response_length", AS_DEC
#define SUPPORTED_QPTS "QP types", "supported_qpts", AS_FLAGS(qp_type_flags)
#define PORT_NUM "Port", "port.port_num", AS_DEC, CALL(port_num)
#define SQ_SIG_ALL "Signal every send", "qp.sq_sig_all", AS_BOOL
#define GRANTED_QP_CAP "Granted", "qp.granted", AS_GROUP(qp_cap_rows)

/* Capabilities that several drivers report in the same form. */
extern const field_row rss_cap_rows[], tso_cap_rows[], packet_pacing_rows[];
#define RSS_CAPS "RSS", "rss_caps", AS_GROUP(rss_cap_rows)
#define TSO_CAPS "TCP segmentation", "tso_caps", AS_GROUP(tso_cap_rows)
#define RX_HASH_FIELDS "Hashed fields", "rx_hash_fields_mask", AS_FLAGS(rx_hash_fields)
#define RX_HASH_FUNCTION "Hash function", "rx_hash_function", AS_FLAGS(rx_hash_functions)

/* struct ib_uverbs_qp_cap */
extern const field_row qp_cap_rows[];
/* rdma_cm's answer to init_qp_attr: struct ib_uverbs_qp_attr */
extern payload cm_qp_attr_struct;

#endif
