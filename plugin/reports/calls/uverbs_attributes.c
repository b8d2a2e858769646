/* The attributes of an adapter and a port that the device report shows, and how it words them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "uverbs_attributes.h"

#include "abi/link_speed.h"

#include <string.h>

const char *const uverbs_odp_operations[] = {
    "send", "recv", "write", "read", "atomic", "srq_recv", "flush", "atomic_write", NULL,
};

static const char *as_hex(wmem_allocator_t *scope, uint64_t value)
{
    return wmem_strdup_printf(scope, "0x%" PRIx64, value);
}

static const char *as_guid(wmem_allocator_t *scope, uint64_t value)
{
    return wmem_strdup_printf(scope, "0x%016" PRIx64, value);
}

static const char *firmware_text(wmem_allocator_t *scope, const verbs_device_caps *caps)
{
    const char *text = firmware_version_text(scope, caps->driver.number, caps->fw_ver.number);

    return text ? text : as_hex(scope, caps->fw_ver.number);
}

static const char *as_yes_or_no(wmem_allocator_t *scope _U_, uint64_t value)
{
    return value ? "yes" : "no";
}

/* `names` goes by bit, and ends with NULL. */
static const char *as_bits(wmem_allocator_t *scope, uint64_t value, const char *const *names)
{
    wmem_strbuf_t *text = wmem_strbuf_new(scope, value ? "" : "none");

    for (unsigned bit = 0; names[bit]; bit++) {
        if (value & (1U << bit)) {
            value &= ~(uint64_t)(1U << bit);
            wmem_strbuf_append_printf(text, "%s%s", names[bit], value ? ", " : "");
        }
    }
    if (value)
        wmem_strbuf_append_printf(text, "unknown (0x%" PRIx64 ")", value);
    return wmem_strbuf_get_str(text);
}

static const char *as_odp(wmem_allocator_t *scope, uint64_t value)
{
    return as_bits(scope, value, (const char *const[]){"explicit", "implicit", NULL});
}

static const char *as_odp_operations(wmem_allocator_t *scope, uint64_t value)
{
    return as_bits(scope, value, uverbs_odp_operations);
}

static const char *as_cqe_formats(wmem_allocator_t *scope, uint64_t value)
{
    return as_bits(scope, value, (const char *const[]){"hash", "csum", "csum_stridx", NULL});
}

static const char *as_cqe_compression(wmem_allocator_t *scope, uint64_t value)
{
    return value ? wmem_strdup_printf(scope, "up to %" PRIu64, value) : "unsupported";
}

static const char *as_atomic_cap(wmem_allocator_t *scope, uint64_t value)
{
    static const value_string names[] = {{0, "none"}, {1, "HCA"}, {2, "global"}, {0, NULL}};

    return verbs_name_in(scope, value, names);
}

static const char *as_state(wmem_allocator_t *scope, uint64_t value)
{
    return verbs_name_in(scope, value, verbs_port_state_names);
}

static const char *as_link_layer(wmem_allocator_t *scope, uint64_t value)
{
    return verbs_name_in(scope, value, verbs_link_layer_names);
}

static const char *as_width(wmem_allocator_t *scope, uint64_t value)
{
    unsigned lanes = link_width_lanes(value);

    return lanes ? wmem_strdup_printf(scope, "%ux", lanes)
                 : wmem_strdup_printf(scope, "unknown (%" PRIu64 ")", value);
}

static const char *as_speed(wmem_allocator_t *scope, uint64_t value)
{
    link_speed speed = link_speed_from_verbs(value);

    return speed != SPEED_UNKNOWN ? link_speed_name(speed)
                                  : wmem_strdup_printf(scope, "unknown (%" PRIu64 ")", value);
}

#define DEVICE(member) #member, .offset = offsetof(verbs_device_caps, member)
#define NAMED(name, member) name, .offset = offsetof(verbs_device_caps, member)
#define PORT(member) #member, .offset = offsetof(verbs_port_caps, member)

const uverbs_attribute uverbs_device_attributes[] = {
    {DEVICE(fw_ver), .describe = firmware_text},
    {DEVICE(node_guid), as_guid, .own = true},
    {DEVICE(sys_image_guid), as_guid, .own = true},
    {DEVICE(vendor_id), as_hex},
    {DEVICE(vendor_part_id)},
    {DEVICE(hw_ver), as_hex},
    {DEVICE(phys_port_cnt)},
    {DEVICE(num_comp_vectors)},
    {DEVICE(device_cap_flags), as_hex},
    {DEVICE(atomic_cap), as_atomic_cap},
    {DEVICE(max_mr_size), as_hex},
    {DEVICE(page_size_cap), as_hex},
    {DEVICE(max_qp)},
    {DEVICE(max_qp_wr)},
    {DEVICE(max_sge)},
    {DEVICE(max_qp_rd_atom)},
    {DEVICE(max_qp_init_rd_atom)},
    {DEVICE(max_cq)},
    {DEVICE(max_cqe)},
    {DEVICE(max_mr)},
    {DEVICE(max_mw)},
    {DEVICE(max_pd)},
    {DEVICE(max_ah)},
    {DEVICE(max_srq)},
    {DEVICE(max_srq_wr)},
    {DEVICE(max_srq_sge)},
    {DEVICE(max_mcast_grp)},
    {DEVICE(max_pkeys)},
    {DEVICE(max_dm_size)},
    {NAMED("on_demand_paging", odp_general_caps), as_odp},
    {NAMED("cqe_compression", cqe_comp_max_num), as_cqe_compression},
    {NAMED("cqe_compression_formats", cqe_comp_formats), as_cqe_formats},
    {DEVICE(vector_calc), as_yes_or_no},
    {0},
};

const uverbs_attribute uverbs_odp_transports[] = {
    {DEVICE(rc_odp_caps), as_odp_operations}, {DEVICE(uc_odp_caps), as_odp_operations},
    {DEVICE(ud_odp_caps), as_odp_operations}, {DEVICE(xrc_odp_caps), as_odp_operations},
    {DEVICE(dc_odp_caps), as_odp_operations}, {0},
};

const uverbs_attribute uverbs_port_attributes[] = {
    {PORT(state), as_state},
    {PORT(link_layer), as_link_layer},
    {PORT(active_width), as_width},
    {PORT(active_speed), as_speed},
    {PORT(active_mtu), verbs_mtu_name},
    {PORT(max_mtu), verbs_mtu_name},
    {PORT(lid), .own = true},
    {PORT(sm_lid)},
    {PORT(gid_tbl_len)},
    {PORT(pkey_tbl_len)},
    {0},
};

const field_value *uverbs_attribute_value(const uverbs_attribute *attribute, const void *caps)
{
    return (const void *)((const char *)caps + attribute->offset);
}

const char *uverbs_attribute_text(wmem_allocator_t *scope, const uverbs_attribute *attribute,
                                  const void *caps)
{
    const field_value *value = uverbs_attribute_value(attribute, caps);

    if (!value->seen)
        return NULL;
    if (attribute->describe)
        return attribute->describe(scope, caps);
    return attribute->format ? attribute->format(scope, value->number)
                             : wmem_strdup_printf(scope, "%" PRIu64, value->number);
}

const char *uverbs_attribute_cell(wmem_allocator_t *scope, const uverbs_attribute *list,
                                  const char *name, const void *caps)
{
    while (list->name && strcmp(list->name, name) != 0)
        list++;

    const char *text = list->name ? uverbs_attribute_text(scope, list, caps) : NULL;
    return text ? text : "-";
}

void uverbs_attributes_dump(json_dumper *json, wmem_allocator_t *scratch,
                            const uverbs_attribute *list, const void *caps)
{
    for (; list->name; list++) {
        const field_value *value = uverbs_attribute_value(list, caps);
        if (value->seen && !list->format && !list->describe)
            uverbs_json_number(json, list->name, value->number);
        else
            uverbs_json_string(json, list->name, uverbs_attribute_text(scratch, list, caps));
    }
}
