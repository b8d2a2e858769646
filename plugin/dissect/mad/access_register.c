/* NVIDIA's AccessRegister, by which mstlink and mstreg reach a device over the fabric. A register
 * travels either behind two TLV headers, or in numbered blocks. The source is mstflint's mtcr_ul.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mad_attributes.h"

#define TLV_HEADERS_SIZE 20U
#define BLOCK_HEADER_SIZE 4U
#define SMP_DATA_END 128U

enum {
    REGISTER_QUERY = 1,
    REGISTER_WRITE
};

typedef struct {
    field_value status, id, method, words, block;
} access_values;

static const value_string register_names[] = {
    {0x5002, "PMLP"}, {0x5003, "PMTU"},  {0x5004, "PTYS"}, {0x5006, "PAOS"}, {0x5008, "PPCNT"},
    {0x500a, "PLIB"}, {0x5012, "PMAOS"}, {0x5018, "PPLR"}, {0x5023, "PPLM"}, {0x5027, "SLTP"},
    {0x5028, "SLRG"}, {0x5031, "PDDR"},  {0x5036, "PPTT"}, {0x5037, "PPRT"}, {0x900a, "MTMP"},
    {0x9014, "MCIA"}, {0x9020, "MGIR"},  {0x9021, "MSGI"}, {0x907f, "MCAM"}, {0x9100, "MGPIR"},
    {0, NULL},
};

static const value_string register_methods[] = {
    {REGISTER_QUERY, "Query"}, {REGISTER_WRITE, "Write"}, {0, NULL}};

static const value_string register_statuses[] = {
    {0, "OK"},
    {1, "Device is busy"},
    {2, "Version not supported"},
    {3, "Unknown TLV"},
    {4, "Register not supported"},
    {5, "Class not supported"},
    {6, "Method not supported"},
    {7, "Bad parameter"},
    {8, "Resource not available"},
    {0, NULL},
};

#define KEPT(member) KEEP(access_values, member)
#define REGISTER_ID "Register", "id", AS_HEX_ENUM(register_names)

/* A register may hold a key, so redaction blanks it together with these. */
static const field_row tlv_rows[] = {
    {17, 7, "Status", "status", AS_ENUM(register_statuses), KEPT(status), .secret = true},
    {32, 16, REGISTER_ID, KEPT(id), .secret = true},
    {48, 1, "Response", "response", AS_BOOL, .secret = true},
    {49, 7, "Method", "method", AS_ENUM(register_methods), KEPT(method), .secret = true},
    {64, 64, "TransactionID", "tid", AS_HEX, .secret = true},
    {133, 11, "Length", "length", AS_DEC, KEPT(words),
     .blurb = "Of the register and its own header, in units of 4 bytes", .secret = true},
    END_OF_ROWS,
};

static const field_row block_rows[] = {
    {0, 16, "Block", "block", AS_DEC, KEPT(block), .blurb = "Each holds 220 bytes of the register"},
    END_OF_ROWS,
};

layout register_tlv_layout = {"ibmad.register", .rows = tlv_rows};
layout register_block_layout = {"ibmad.register", .rows = block_rows};

static const field *id_in_modifier;

static void add_register(mad_decoder *decoder, unsigned id, const field_span *span,
                         proto_tree *tree, bool whole)
{
    decoder->remark = val_to_str(decoder->pinfo->pool, id, register_names, "register 0x%04x");
    if (!port_register_add(decoder, id, span, tree, whole))
        mad_add_bytes(decoder, span);
}

/* The MAD is always a Set. Whether it reads or writes is in the first TLV. */
void explain_register_tlv(mad_decoder *decoder, const field_span *span, proto_tree *tree)
{
    access_values access = {0};

    layout_dissect(&register_tlv_layout, span, NULL, &access);
    if (!access.words.number)
        return;

    unsigned start = span->offset + TLV_HEADERS_SIZE;
    unsigned room = (is_smp(&decoder->mad) ? SMP_DATA_END : MAD_SIZE) - start;
    field_span data = mad_span(decoder, start, MIN(room, ((unsigned)access.words.number - 1) * 4));
    bool answer = decoder->mad.role == ROLE_RESPONSE;

    add_register(decoder, (unsigned)access.id.number, &data, tree,
                 answer ? !access.status.number : access.method.number == REGISTER_WRITE);
    if (answer && access.status.number)
        decoder->remark =
            wmem_strdup_printf(decoder->pinfo->pool, "%s: %s", decoder->remark,
                               val_to_str(decoder->pinfo->pool, (uint32_t)access.status.number,
                                          register_statuses, "unknown status %u"));
}

void explain_register_block(mad_decoder *decoder, const field_span *span, proto_tree *tree)
{
    const header_values *header = &decoder->mad.header;
    unsigned id = header->attr_mod.number & 0xffff;
    unsigned start = span->offset + BLOCK_HEADER_SIZE;
    field_span data = mad_span(decoder, start, MAD_SIZE - start);
    bool whole = header->method.number != METHOD_GET;
    access_values access = {0};

    layout_dissect(&register_block_layout, span, NULL, &access);
    proto_item_set_generated(field_add_number(id_in_modifier, tree, decoder->tvb, 20, 4, id));
    /* Each request has the register's first words. Of the answers, only the first does. */
    if (access.block.number && whole)
        mad_add_bytes(decoder, &data);
    else
        add_register(decoder, id, &data, tree, whole);
}

void access_register_register(void)
{
    static const field_row id_row = {0, 16, REGISTER_ID};

    id_in_modifier = field_register(proto_ibmad, "ibmad.register", &id_row);
    port_registers_register();
}
