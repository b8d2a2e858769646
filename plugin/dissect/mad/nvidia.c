/* Class 0x0a as NVIDIA's devices use it. The layouts are those of infiniband-diags' vendstat and
 * of mstflint. The class carries no vendor's name, so another vendor's MADs would be misread.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mad_attributes.h"

#include "base/text.h"

#define DATA_OFFSET 32U
/* A Get of a register says which block of it is wanted. */
#define BLOCK_HEADER_SIZE 4U

static int hf_firmware = UNREGISTERED;

static const field_row header_rows[] = {
    {192, 64, "VS_Key", "vs_key", AS_HEX, .secret = true},
    END_OF_ROWS,
};

#define KEPT(member) AS_DEC, KEEP(general_values, member)

static const field_row general_info_rows[] = {
    {AT(0, 2), "Hardware revision", "hw_revision", AS_HEX},
    {AT(2, 2), "DeviceID", "device_id", AS_HEX, KEEP(general_values, device_id)},
    {AT(28, 4), "Uptime", "uptime", AS_DEC},
    {AT(33, 1), "Firmware major", "fw_major", KEPT(major)},
    {AT(34, 1), "Firmware minor", "fw_minor", KEPT(minor)},
    {AT(35, 1), "Firmware subminor", "fw_sub_minor", KEPT(sub_minor)},
    {AT(36, 4), "Firmware build", "fw_build_id", AS_HEX},
    {AT(40, 1), "Firmware month", "fw_month", AS_HEX, .blurb = "Binary-coded decimal"},
    {AT(41, 1), "Firmware day", "fw_day", AS_HEX, .blurb = "Binary-coded decimal"},
    {AT(42, 2), "Firmware year", "fw_year", AS_HEX, .blurb = "Binary-coded decimal"},
    {AT(48, 16), "PSID", "psid", AS_TEXT, KEEP(general_values, psid),
     .blurb = "Names the board, and so the firmware image that fits it"},
    {AT(64, 4), "INI file version", "ini_file_version", AS_DEC},
    {AT(68, 4), "Extended firmware major", "fw_ext_major", KEPT(ext_major)},
    {AT(72, 4), "Extended firmware minor", "fw_ext_minor", KEPT(ext_minor)},
    {AT(76, 4), "Extended firmware subminor", "fw_ext_sub_minor", KEPT(ext_sub_minor)},
    END_OF_ROWS,
};

static layout header_layout = {"ibmad", .rows = header_rows};
static layout general_info_layout = {"ibmad.generalinfo", .rows = general_info_rows};

static void explain_general_info(mad_decoder *decoder, const field_span *span, proto_tree *tree)
{
    const general_values *info = &decoder->values->general;
    wmem_allocator_t *scope = decoder->pinfo->pool;

    if (!info->ext_sub_minor.seen)
        return;

    firmware_version version = firmware_version_of(info);
    const char *text =
        wmem_strdup_printf(scope, "%u.%u.%u", version.major, version.minor, version.sub_minor);
    proto_item_set_generated(proto_tree_add_string(tree, hf_firmware, span->tvb, 0, 0, text));
    decoder->remark =
        wmem_strdup_printf(scope, "firmware %s, PSID %s", text,
                           text_from_bytes(scope, info->psid.bytes, info->psid.length));
}

const mad_attribute nvidia_attributes[] = {
    {0x0001, .name = "ClassPortInfo"},
    {0x0017, "GeneralInfo", &general_info_layout, ATTRIBUTE_GENERAL_INFO,
     .explain = explain_general_info},
    {0x0050, .name = "ConfigSpaceAccess"},
    {0x0051, "AccessRegister", &register_block_layout, .query_length = BLOCK_HEADER_SIZE,
     .explain = explain_register_block},
    {0xff52, "AccessRegister", &register_tlv_layout, .explain = explain_register_tlv},
    {0},
};

/* Redaction blanks this class, where a key may be anywhere. Zeros must not be taken for values. */
static bool is_blanked(const mad_decoder *decoder)
{
    const int device_id_at = DATA_OFFSET + 2;

    return decoder->redacted && (decoder->mad.kind != ATTRIBUTE_GENERAL_INFO ||
                                 !tvb_bytes_exist(decoder->tvb, device_id_at, 2) ||
                                 !tvb_get_ntohs(decoder->tvb, device_id_at));
}

void nvidia_decode(mad_decoder *decoder)
{
    field_span span = mad_span(decoder, 0, DATA_OFFSET);

    if (!decoder->attribute || !decoder->attribute->table || is_blanked(decoder)) {
        span = mad_span(decoder, MAD_HEADER_SIZE, MAD_SIZE - MAD_HEADER_SIZE);
        mad_add_bytes(decoder, &span);
        return;
    }
    layout_dissect(&header_layout, &span, decoder->tree, NULL);
    mad_decode_attribute(decoder, DATA_OFFSET, MAD_SIZE - DATA_OFFSET);
}

void nvidia_register(void)
{
    static hf_register_info hf[] = {
        {&hf_firmware,
         {"Firmware version", "ibmad.generalinfo.fw_version", FT_STRING, BASE_NONE, NULL, 0, NULL,
          HFILL}},
    };

    proto_register_field_array(proto_ibmad, hf, G_N_ELEMENTS(hf));
    layout_register(proto_ibmad, &header_layout);
    access_register_register();
}
