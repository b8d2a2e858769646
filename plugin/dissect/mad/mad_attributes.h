/* The layouts that more than one file uses.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_MAD_ATTRIBUTES_H
#define RDMASHARK_MAD_ATTRIBUTES_H

#include "mad_decoder.h"

/* node.c */
extern const field_row node_info_rows[];
extern const field_row node_description_rows[];
extern const field_row sm_info_rows[];
extern layout node_info_layout, node_description_layout, switch_info_layout, sm_info_layout;
void explain_node_info(mad_decoder *decoder, const field_span *span, proto_tree *tree);
void explain_sm_info(mad_decoder *decoder, const field_span *span, proto_tree *tree);

/* port_info.c */
extern const field_row port_info_rows[];
extern const field_flag capability_mask_flags[];
extern const field_flag capability_mask2_flags[];
extern layout port_info_layout, port_info_extended_layout, mlnx_port_info_layout;

/* smp_tables.c */
extern layout guid_info_layout, sl_to_vl_layout, vl_arbitration_layout;
extern layout linear_table_layout, random_table_layout, multicast_table_layout;
void smp_tables_register(void);
void explain_linear_table(mad_decoder *decoder, const field_span *span, proto_tree *tree);
void explain_multicast_table(mad_decoder *decoder, const field_span *span, proto_tree *tree);

/* pkey_table.c */
extern const field_row pkey_table_rows[];
extern layout pkey_table_layout;

/* notice.c */
extern layout notice_layout;
void notice_register(void);
/* Completes the summary with the details that depend on the trap's number. */
void notice_keep_details(mad_decoder *decoder, const field_span *span);
void explain_notice(mad_decoder *decoder, const field_span *span, proto_tree *tree);

/* perf.c */
extern layout class_port_info_layout;

/* perf_details.c */
extern layout rcv_error_layout, discard_layout, fec_layout, vl_wait_layout, vl_congestion_layout;
extern layout xmit_sl_layout, rcv_sl_layout, rcv_marked_layout, sl_fecn_layout, sl_becn_layout;
extern layout xmit_congested_layout, vl_congested_layout;

/* sa_components.c */
void sa_components_register(void);
/* Names the bits of ComponentMask, whose meaning depends on the record. */
void sa_components_add(const mad_decoder *decoder);

/* access_register.c */
extern layout register_tlv_layout, register_block_layout;
void access_register_register(void);
void explain_register_tlv(mad_decoder *decoder, const field_span *span, proto_tree *tree);
void explain_register_block(mad_decoder *decoder, const field_span *span, proto_tree *tree);

/* port_registers.c */
void port_registers_register(void);
/* Returns false when the register's layout is not known. Without `whole`, only the words that
 * select a port and a page mean anything. */
bool port_register_add(mad_decoder *decoder, unsigned id, const field_span *span, proto_tree *tree,
                       bool whole);

#endif
