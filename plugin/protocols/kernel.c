/* The `rdmakernel` protocol: passes a record to the dissector, the model of QPs and the checks.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "kernel.h"

#include "checks/hosts/kernel_checks.h"
#include "connections.h"
#include "dissect/kernel/kernel_fields.h"
#include "model/connections/kernel_qps.h"
#include "rdma.h"

static int proto_kernel = UNREGISTERED;
static int ett_kernel = UNREGISTERED;
static const envelope_fields *record_fields;

static void open_file(void)
{
    file_analysis.kernel_checks = kernel_checks_new(wmem_file_scope());
}

static void dissect_readable(packet_info *pinfo, proto_tree *tree, const envelope *record)
{
    kernel_record summary;

    set_address(&pinfo->src, AT_STRINGZ, (int)strlen(record->host) + 1, record->host);
    if (record->device[0])
        set_address(&pinfo->dst, AT_STRINGZ, (int)strlen(record->device) + 1, record->device);
    kernel_fields_dissect(record, pinfo, tree, &summary);
    if (PINFO_FD_VISITED(pinfo))
        return;
    qps_learn_from_kernel(connections_qps(), &summary, pinfo->num);
    kernel_check(&file_analysis, &summary, pinfo->num);
}

static int dissect_kernel(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root, void *data _U_)
{
    proto_item *item = proto_tree_add_item(root, proto_kernel, tvb, 0, -1, ENC_NA);
    proto_tree *tree = proto_item_add_subtree(item, ett_kernel);
    envelope record;

    col_set_str(pinfo->cinfo, COL_PROTOCOL, "RDMA kernel");
    col_clear(pinfo->cinfo, COL_INFO);

    bool readable = envelope_dissect(record_fields, tvb, pinfo, tree, &record);
    rdma_note_record(tvb, pinfo, &record);
    if (readable && RECORD_IS_KERNELS(record.header.kind))
        dissect_readable(pinfo, tree, &record);
    else if (readable)
        col_add_fstr(pinfo->cinfo, COL_INFO, "Unknown kind of record %u", record.header.kind);
    connections_show_qp(tvb, pinfo, root);
    rdma_finish_frame(tvb, pinfo, root);
    return (int)tvb_captured_length(tvb);
}

void kernel_register(void)
{
    int *ett[] = {&ett_kernel};

    proto_kernel =
        proto_register_protocol("The Linux kernel's own RDMA", "RDMA kernel", KERNEL_PREFIX);
    proto_register_subtree_array(ett, G_N_ELEMENTS(ett));
    /* A frame has room for a name of 8 letters. */
    register_dissector("rdmakern", dissect_kernel, proto_kernel);
    register_init_routine(open_file);
    record_fields = envelope_register(proto_kernel, KERNEL_PREFIX);
    kernel_fields_register(proto_kernel);
}
