/* The columns of a record of a host's state: "Port 1 Active Ethernet mtu=1024 interface=eth2".
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "host_record.h"

#include "abi/signals.h"
#include "base/number_names.h"
#include "host_tables.h"

#include <inttypes.h>
#include <string.h>

/* Each of these adds nothing for a value that is not known. */
static void add_text(column_info *columns, const char *label, const char *text)
{
    if (text && *text)
        col_append_fstr(columns, COL_INFO, " %s%s", label, text);
}

static void add_decimal(column_info *columns, const char *label, field_value value)
{
    if (value.seen)
        col_append_fstr(columns, COL_INFO, " %s%" PRIu64, label, value.number);
}

static void add_hex(column_info *columns, const char *label, field_value value)
{
    if (value.seen)
        col_append_fstr(columns, COL_INFO, " %s0x%" PRIx64, label, value.number);
}

static void add_name(column_info *columns, const char *label, field_value value,
                     const value_string *names)
{
    const char *name = try_val_to_str((uint32_t)value.number, names);

    if (value.seen && name)
        add_text(columns, label, name);
    else if (value.seen)
        col_append_fstr(columns, COL_INFO, " %sunknown(%" PRIu64 ")", label, value.number);
}

static void describe_system(column_info *columns, const host_record *record)
{
    col_set_str(columns, COL_INFO, "Host");
    add_text(columns, "at ", record->system.moment);
    add_text(columns, "kernel=", record->system.kernel);
    add_text(columns, "rdma-core=", record->system.rdma_core);
    add_decimal(columns, "adapters=", record->system.adapters);
}

static void describe_adapter(column_info *columns, const host_record *record)
{
    const adapter_facts *adapter = &record->adapter;

    col_set_str(columns, COL_INFO, "Adapter");
    add_text(columns, "", record->device);
    add_text(columns, "firmware=", adapter->firmware);
    add_decimal(columns, "pcie=x", adapter->pcie_width);
    add_name(columns, "cannot be opened: ",
             adapter->node_error.number ? adapter->node_error : adapter->open_error,
             linux_errno_names);
}

static void describe_port(column_info *columns, const host_record *record)
{
    const port_facts *port = &record->port;

    col_set_str(columns, COL_INFO, "Port");
    add_decimal(columns, "", port->number);
    add_name(columns, "", port->caps.state, verbs_port_state_names);
    add_name(columns, "", port->caps.link_layer, verbs_link_layer_names);
    add_name(columns, "mtu=", port->caps.active_mtu, ib_mtu_names);
    if (port->caps.lid.number)
        add_decimal(columns, "lid=", port->caps.lid);
    add_text(columns, "interface=", port->interface);
}

static void describe_event(column_info *columns, const host_record *record)
{
    col_set_str(columns, COL_INFO, "Event");
    add_name(columns, "", record->event.type, verbs_async_event_names);
    add_decimal(columns, "port=", record->event.port);
}

static void describe_qp(column_info *columns, const host_record *record)
{
    const live_qp_facts *qp = &record->qp;

    col_set_str(columns, COL_INFO, "Live QP");
    add_hex(columns, "", qp->qpn);
    add_name(columns, "", qp->type, live_qp_types);
    add_name(columns, "", qp->state, verbs_qp_state_names);
    add_hex(columns, "dest_qpn=", qp->dest_qp_num);
    add_text(columns, "of ", qp->kernel_owner ? qp->kernel_owner : record->program);
}

static void describe_process(column_info *columns, const host_record *record)
{
    const process_facts *process = &record->started;

    col_add_fstr(columns, COL_INFO, "Process %s[%u]", record->program, record->pid);
    add_decimal(columns, "rank=", process->rank);
    if (process->memlock.number == RECORD_UNLIMITED)
        add_text(columns, "memlock=", "unlimited");
    else
        add_decimal(columns, "memlock=", process->memlock);
}

static void describe_exit(column_info *columns, const host_record *record)
{
    const exit_facts *end = &record->exit;

    col_add_fstr(columns, COL_INFO, "Exit of %s[%u]", record->program, record->pid);
    add_decimal(columns, "status=", end->status);
    if (signal_name(end->signal.number))
        add_text(columns, "signal=", signal_name(end->signal.number));
    else
        add_decimal(columns, "signal=", end->signal);
}

void host_set_columns(const host_decoding *d)
{
    static void (*const describers[])(column_info *, const host_record *) = {
        [RECORD_SYSTEM] = describe_system,   [RECORD_ADAPTER] = describe_adapter,
        [RECORD_PORT_STATE] = describe_port, [RECORD_PORT_EVENT] = describe_event,
        [RECORD_LIVE_QP] = describe_qp,      [RECORD_PROCESS] = describe_process,
        [RECORD_EXIT] = describe_exit,
    };
    const envelope *record = &d->record;
    column_info *columns = d->pinfo->cinfo;

    set_address(&d->pinfo->src, AT_STRINGZ, (int)strlen(record->host) + 1, record->host);
    set_address(&d->pinfo->dst, AT_STRINGZ, (int)strlen(record->device) + 1, record->device);
    describers[d->summary.kind](columns, &d->summary);
    if (tvb_captured_length(d->tvb) < tvb_reported_length(d->tvb))
        col_append_str(columns, COL_INFO, " [Cut short]");
    else if (d->summary.incomplete)
        col_append_str(columns, COL_INFO, " [Malformed]");
}
