/* What the files that decode the pages of a port's registers share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_REGISTER_PAGES_H
#define RDMASHARK_REGISTER_PAGES_H

#include "mad_attributes.h"

enum {
    BER_RAW,
    BER_EFFECTIVE,
    BER_SYMBOL,
    BER_KINDS
};

typedef struct {
    field_value port, page, vendor, part, serial, reason;
    field_value coefficient[BER_KINDS], magnitude[BER_KINDS];
} register_values;

#define KEPT(member) KEEP(register_values, member)
#define EACH_LANE AS_DEC, .count = 8, .element = "lane"

/* A page being decoded, and the Info column's words for it so far. */
typedef struct {
    field_span span;
    proto_tree *tree;
    register_values values;
    wmem_allocator_t *scope;
    wmem_strbuf_t *remark;
} register_page;

/* port_registers.c */
extern const field_flag register_protocols[];

/* pddr_pages.c */
extern const field_row operation_rows[], troubleshooting_rows[], module_rows[], link_down_rows[];
void explain_troubleshooting(register_page *page);
void explain_module(register_page *page);
void explain_link_down(register_page *page);
void pddr_pages_register(void);

#endif
