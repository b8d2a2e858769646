/* The management classes, and the words for their methods and status codes.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mad_attributes.h"

#define VENDOR_RMPP_FIRST 0x30
#define VENDOR_RMPP_LAST 0x4f

const value_string class_names[] = {
    {CLASS_SMP_LID, "Subnet management, LID-routed"},
    {CLASS_SA, "Subnet administration"},
    {CLASS_PERF, "Performance management"},
    {0x05, "Baseboard management"},
    {0x06, "Device management"},
    {CLASS_CM, "Communication management"},
    {0x08, "SNMP tunneling"},
    {CLASS_NVIDIA, "Vendor-specific"},
    {0x10, "Device administration"},
    {0x11, "Boot management"},
    {0x12, "Boot information service"},
    {CLASS_CONGESTION, "Congestion control"},
    {CLASS_SMP_DIRECTED, "Subnet management, directed route"},
    {0, NULL},
};

const value_string method_names[] = {
    {METHOD_GET, "Get"},
    {METHOD_SET, "Set"},
    {METHOD_SEND, "Send"},
    {METHOD_TRAP, "Trap"},
    {METHOD_REPORT, "Report"},
    {METHOD_TRAP_REPRESS, "TrapRepress"},
    {METHOD_GET_TABLE, "GetTable"},
    {METHOD_GET_TRACE_TABLE, "GetTraceTable"},
    {METHOD_GET_MULTI, "GetMulti"},
    {METHOD_DELETE, "Delete"},
    {METHOD_RESPONSE | METHOD_GET, "GetResp"},
    {METHOD_RESPONSE | METHOD_REPORT, "ReportResp"},
    {METHOD_RESPONSE | METHOD_GET_TABLE, "GetTableResp"},
    {METHOD_RESPONSE | METHOD_GET_MULTI, "GetMultiResp"},
    {METHOD_RESPONSE | METHOD_DELETE, "DeleteResp"},
    {0, NULL},
};

static const mad_attribute no_attributes[] = {{0}};

static const mad_class smp_class = {"SMP", smp_attributes, smp_decode, NULL};
static const mad_class sa_class = {"SA", sa_attributes, sa_decode, sa_finish};
static const mad_class perf_class = {"PerfMgt", perf_attributes, perf_decode, NULL};
static const mad_class cm_class = {"CM", cm_attributes, cm_mads_decode, NULL};
static const mad_class nvidia_class = {NULL, nvidia_attributes, nvidia_decode, NULL};
static const mad_class congestion_class = {"CC", congestion_attributes, congestion_decode, NULL};
static const mad_class vendor_class = {NULL, no_attributes, vendor_decode, NULL};

static const mad_class *const classes[256] = {
    [CLASS_SMP_LID] = &smp_class,
    [CLASS_SMP_DIRECTED] = &smp_class,
    [CLASS_SA] = &sa_class,
    [CLASS_PERF] = &perf_class,
    [CLASS_CM] = &cm_class,
    [CLASS_NVIDIA] = &nvidia_class,
    [CLASS_CONGESTION] = &congestion_class,
};

const mad_class *class_find(unsigned mgmt_class)
{
    if (mgmt_class >= VENDOR_RMPP_FIRST && mgmt_class <= VENDOR_RMPP_LAST)
        return &vendor_class;
    return classes[mgmt_class & 0xff];
}

const mad_attribute *class_attribute(const mad_class *class, unsigned id)
{
    for (const mad_attribute *entry = class ? class->attributes : no_attributes; entry->name;
         entry++) {
        if (entry->id == id)
            return entry;
    }
    return NULL;
}

void classes_register(void)
{
    smp_register();
    smp_tables_register();
    sa_register();
    perf_register();
    cm_mads_register();
    nvidia_register();
    congestion_register();
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
        for (const mad_attribute *entry = classes[i] ? classes[i]->attributes : no_attributes;
             entry->name; entry++) {
            if (entry->table)
                layout_register(proto_ibmad, entry->table);
        }
    }
    notice_register();
}

const char *ibmad_class_name(wmem_allocator_t *scope, unsigned mgmt_class)
{
    const mad_class *class = class_find(mgmt_class);

    return class && class->name ? class->name
                                : wmem_strdup_printf(scope, "Class 0x%02x", mgmt_class);
}

const char *ibmad_attribute_name(wmem_allocator_t *scope, unsigned mgmt_class, unsigned id)
{
    const mad_attribute *attribute = class_attribute(class_find(mgmt_class), id);

    return attribute ? attribute->name : wmem_strdup_printf(scope, "unknown attribute 0x%04x", id);
}

const char *ibmad_method_name(wmem_allocator_t *scope, unsigned method)
{
    return val_to_str(scope, method, method_names, "unknown method 0x%02x");
}

const char *status_text(wmem_allocator_t *scope, unsigned mgmt_class, unsigned status)
{
    static const value_string invalid_fields[] = {
        {1, "class or version not supported"},
        {2, "method not supported"},
        {3, "attribute not supported with this method"},
        {7, "invalid value in the attribute or its modifier"},
        {0, NULL},
    };
    static const value_string none[] = {{0, NULL}};
    wmem_strbuf_t *text = wmem_strbuf_new(scope, "");
    unsigned invalid = status >> 2 & 7;

    if (status & 1)
        wmem_strbuf_append(text, ", busy");
    if (status & 2)
        wmem_strbuf_append(text, ", redirected");
    if (invalid)
        wmem_strbuf_append_printf(text, ", %s",
                                  val_to_str(scope, invalid, invalid_fields, "unknown code %u"));
    if (status & 0xe0)
        wmem_strbuf_append_printf(text, ", unknown bits 0x%02x", status & 0xe0);
    if (status >> 8)
        wmem_strbuf_append_printf(text, ", %s",
                                  val_to_str(scope, status >> 8,
                                             mgmt_class == CLASS_SA ? ib_sa_status_names : none,
                                             "unknown class-specific code %u"));
    return status ? wmem_strbuf_get_str(text) + 2 : "success";
}
