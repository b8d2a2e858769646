/* A MAD in a few words: "GetResp PortInfo leaf01 port 7: 4x NDR 400 Gb/s, Active".
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mad_tree.h"

#include "checks/analysis.h"

static void append_subject(const mad_decoder *decoder, const mad_frame *frame)
{
    column_info *columns = decoder->pinfo->cinfo;
    const char *name = frame_subject(file_analysis.fabric, frame).name;

    if (name)
        col_append_fstr(columns, COL_INFO, " %s", name);
    else if (decoder->mad.path)
        col_append_fstr(columns, COL_INFO, " path %s", smp_route_text(decoder));
    if (frame->port != NO_PORT)
        col_append_fstr(columns, COL_INFO, " port %u", frame->port);
}

static void append_link(packet_info *pinfo, link_status link)
{
    const char *state =
        val_to_str(pinfo->pool, link.state, ib_port_state_names, "unknown state %u");
    double rate = link_rate(link.speed, link.lanes);
    char number[G_ASCII_DTOSTR_BUF_SIZE];

    if (!link.up) {
        col_append_fstr(pinfo->cinfo, COL_INFO, ": %s, %s", state,
                        val_to_str(pinfo->pool, link.phys_state, ib_phys_state_names,
                                   "unknown physical state %u"));
        return;
    }
    col_append_fstr(pinfo->cinfo, COL_INFO, ": %s", link_text(pinfo->pool, link.lanes, link.speed));
    if (rate > 0)
        col_append_fstr(pinfo->cinfo, COL_INFO, " %s Gb/s",
                        g_ascii_formatd(number, sizeof number, "%g", rate));
    col_append_fstr(pinfo->cinfo, COL_INFO, ", %s%s", state,
                    link.assumed ? " (speed assumed)" : "");
}

void mad_info_set(const mad_decoder *decoder, const mad_frame *frame)
{
    packet_info *pinfo = decoder->pinfo;
    const mad_summary *mad = &decoder->mad;
    unsigned mgmt_class = (unsigned)mad->header.mgmt_class.number;
    unsigned status = (unsigned)mad->header.status.number;

    /* Wireshark's own dissector says more about these. */
    if (mgmt_class == CLASS_CM && pinfo->ptype == PT_IBQP)
        return;

    col_add_fstr(
        pinfo->cinfo, COL_INFO, "%s %s %s", ibmad_class_name(pinfo->pool, mgmt_class),
        ibmad_method_name(pinfo->pool, (unsigned)mad->header.method.number),
        ibmad_attribute_name(pinfo->pool, mgmt_class, (unsigned)mad->header.attr_id.number));
    if (frame->noted)
        append_subject(decoder, frame);
    if (mad->origin.timed_out)
        col_append_str(pinfo->cinfo, COL_INFO, ": timed out");
    else if (is_unicast_lid(mad->redirect_lid))
        col_append_fstr(pinfo->cinfo, COL_INFO, ": redirected to LID %u", mad->redirect_lid);
    else if (mad->role == ROLE_RESPONSE && status)
        col_append_fstr(pinfo->cinfo, COL_INFO, ": %s",
                        status_text(pinfo->pool, mgmt_class, status));
    else if (frame->has_status)
        append_link(pinfo, frame->link);
    else if (decoder->remark)
        col_append_fstr(pinfo->cinfo, COL_INFO, ": %s", decoder->remark);
}
