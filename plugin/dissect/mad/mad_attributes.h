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
extern layout node_info_layout, node_description_layout, switch_info_layout, sm_info_layout;
void explain_node_info(mad_decoder *decoder, const field_span *span, proto_tree *tree);
void explain_sm_info(mad_decoder *decoder, const field_span *span, proto_tree *tree);

/* port_info.c */
extern const field_row port_info_rows[];
extern const field_flag capability_mask_flags[];
extern const field_flag capability_mask2_flags[];
extern layout port_info_layout, port_info_extended_layout, mlnx_port_info_layout;

/* smp_tables.c */
extern layout guid_info_layout, pkey_table_layout, sl_to_vl_layout, vl_arbitration_layout;
extern layout linear_table_layout, random_table_layout, multicast_table_layout;
void smp_tables_register(void);
void explain_linear_table(mad_decoder *decoder, const field_span *span, proto_tree *tree);
void explain_multicast_table(mad_decoder *decoder, const field_span *span, proto_tree *tree);

/* notice.c */
extern layout notice_layout;
void notice_register(void);
void explain_notice(mad_decoder *decoder, const field_span *span, proto_tree *tree);

/* perf.c */
extern layout class_port_info_layout;

#endif
