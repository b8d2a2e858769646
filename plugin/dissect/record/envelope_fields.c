/* The fields and expert infos of a record's header and sections.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "envelope_private.h"

#include "base/number_names.h"

#define HEADER(member)                                                                             \
    AT(offsetof(struct record_header, member), sizeof((struct record_header){0}.member))
#define SECTION(member)                                                                            \
    AT(offsetof(struct record_section, member), sizeof((struct record_section){0}.member))

const value_string record_byte_orders[] = {
    {RECORD_LITTLE_ENDIAN, "Little-endian"},
    {RECORD_BIG_ENDIAN, "Big-endian"},
    {0, NULL},
};

const value_string record_kinds[] = {
    {RECORD_IOCTL, "ioctl"},
    {RECORD_WRITE, "write"},
    {RECORD_CM, "rdma_cm"},
    {RECORD_ASYNC_EVENT, "async event"},
    {RECORD_OPEN, "open"},
    {RECORD_CLOSE, "close"},
    {RECORD_LOST, "lost"},
    {RECORD_UMAD_SEND, "umad_send"},
    {RECORD_UMAD_RECV, "umad_recv"},
    {RECORD_COMPLETION, "failed completion"},
    {RECORD_REFUSED_POST, "refused post"},
    {RECORD_REFUSED_CALL, "refused call"},
    {RECORD_SYSTEM, "host"},
    {RECORD_ADAPTER, "adapter"},
    {RECORD_PORT_STATE, "port"},
    {RECORD_PORT_EVENT, "port event"},
    {RECORD_LIVE_QP, "live QP"},
    {RECORD_PROCESS, "process"},
    {RECORD_EXIT, "exit"},
    {RECORD_ATTACHED, "attached"},
    {RECORD_KERNEL_QP, "kernel QP"},
    {RECORD_KERNEL_QP_GONE, "kernel QP gone"},
    {RECORD_FIRMWARE_FAILURE, "firmware failure"},
    {0, NULL},
};

const value_string record_tags[] = {
    {RECORD_HOST, "Host"},
    {RECORD_DEVICE, "Device"},
    {RECORD_PROGRAM, "Program"},
    {RECORD_REQUEST, "Request"},
    {RECORD_REQUEST_AFTER, "Request after the call"},
    {RECORD_INPUT, "Input"},
    {RECORD_OUTPUT, "Output"},
    {RECORD_MAD, "MAD"},
    {RECORD_MEMLOCK, "Locked memory"},
    {RECORD_PORT, "Port"},
    {RECORD_WC, "Completion"},
    {RECORD_WORK_REQUEST, "Work request"},
    {RECORD_ASKED, "Sizes asked for"},
    {RECORD_WATCHED, "What is watched"},
    {RECORD_CALLER, "Caller"},
    {RECORD_FACTS, "Facts"},
    {RECORD_GID, "GID"},
    {RECORD_PKEYS, "P_Keys"},
    {RECORD_COUNTERS, "Counters"},
    {RECORD_ADDRESS, "Address"},
    {RECORD_CONTAINER, "Container"},
    {RECORD_PIDS, "Processes"},
    {RECORD_MISSING, "Not recorded"},
    {RECORD_QP_CHANGE, "Change of a QP"},
    {RECORD_FIRMWARE_STATUS, "Firmware status"},
    {0, NULL},
};

static const field_flag record_flags[] = {
    {0, "Unfinished", "unfinished"},
    {1, "Keys redacted", "redacted"},
    {2, "Calls left out", "filtered"},
    {3, "Continues a table", "continued"},
    {4, "The recorder's own call", "own"},
    {8, "The kernel's own", "by_kernel"},
    {0},
};

static const field_flag section_flags[] = {
    {0, "Bad pointer", "fault"},
    {1, "Keys redacted", "redacted"},
    {0},
};

/* All that every version of the format shares. */
static const field_row preamble_rows[] = {
    {HEADER(version), "Format version", "record.version", AS_DEC, KEEP(header_values, version)},
    {HEADER(byte_order), "Byte order", "record.byte_order", AS_HEX_ENUM(record_byte_orders),
     KEEP(header_values, byte_order)},
    END_OF_ROWS,
};

static const field_row header_rows[] = {
    {HEADER(header_length), "Header length", "record.header_length", AS_DEC,
     KEEP(header_values, header_length)},
    {HEADER(length), "Length", "record.length", AS_DEC, KEEP(header_values, length)},
    {HEADER(kind), "Kind", "record.kind", AS_ENUM(record_kinds), KEEP(header_values, kind)},
    {HEADER(flags), "Flags", "record.flags", AS_FLAGS(record_flags), KEEP(header_values, flags)},
    {HEADER(driver), "Driver ID", "record.driver", AS_DEC, KEEP(header_values, driver)},
    {HEADER(pid), "Process ID", "pid", AS_DEC, KEEP(header_values, pid)},
    {HEADER(tid), "Thread ID", "tid", AS_DEC, KEEP(header_values, tid)},
    {HEADER(fd), "File descriptor", "fd", AS_SIGNED, KEEP(header_values, fd)},
    {HEADER(process), "Process", "process", AS_HEX, KEEP(header_values, process),
     .blurb = "Tells apart processes that share a process ID"},
    {HEADER(context), "Context", "context", AS_HEX, KEEP(header_values, context),
     .blurb = "One open of a device"},
    {HEADER(call), "Call", "record.call", AS_DEC, KEEP(header_values, call)},
    END_OF_ROWS,
};

/* Shown only for a call that returned. */
static const field_row outcome_rows[] = {
    {HEADER(error), "Error", "errno", AS_ENUM(linux_errno_names), KEEP(header_values, error)},
    {HEADER(result), "Return value", "result", AS_SIGNED, KEEP(header_values, result)},
    END_OF_ROWS,
};

static const field_row section_rows[] = {
    {SECTION(tag), "Tag", "record.section.tag", AS_ENUM(record_tags), KEEP(section_values, tag)},
    {SECTION(index), "Index", "record.section.index", AS_DEC, KEEP(section_values, index)},
    {SECTION(flags), "Flags", "record.section.flags", AS_FLAGS(section_flags),
     KEEP(section_values, flags)},
    {SECTION(length), "Length", "record.section.length", AS_DEC, KEEP(section_values, length)},
    {SECTION(full_length), "Length in the program", "record.section.full_length", AS_DEC,
     KEEP(section_values, full_length)},
    END_OF_ROWS,
};

static const struct {
    const char *name, *abbrev;
    enum ftenum type;
    int display;
} loose_fields[HF_COUNT] = {
    [HF_RECORD] = {"Record", "record", FT_NONE, BASE_NONE},
    [HF_SECTION] = {"Section", "record.section", FT_NONE, BASE_NONE},
    [HF_DATA] = {"Data", "record.data", FT_BYTES, BASE_NONE},
    [HF_START] = {"Start", "start", FT_ABSOLUTE_TIME, ABSOLUTE_TIME_UTC},
    [HF_DURATION] = {"Duration", "duration", FT_RELATIVE_TIME, BASE_NONE},
    [HF_UNFINISHED] = {"Unfinished", "unfinished", FT_BOOLEAN, BASE_NONE},
    [HF_LOST] = {"Records lost", "lost", FT_UINT64, BASE_DEC},
    [HF_HOST] = {"Host", "host", FT_STRING, BASE_NONE},
    [HF_DEVICE] = {"Device", "device_name", FT_STRING, BASE_NONE},
    [HF_CONTAINER] = {"Container", "container", FT_STRING, BASE_NONE},
    [HF_PROGRAM] = {"Program", "program", FT_STRING, BASE_NONE},
};

static const struct {
    const char *abbrev;
    int group, severity;
    const char *summary;
} experts[EI_COUNT] = {
    [EI_CUT_SHORT] = {"cut_short", PI_UNDECODED, PI_WARN, "The capture cut this record short"},
    [EI_MALFORMED] = {"malformed", PI_MALFORMED, PI_ERROR, "Malformed record"},
    [EI_OVER_LIMIT] = {"over_limit", PI_UNDECODED, PI_ERROR, "The record is past a stated limit"},
    [EI_UNKNOWN_VERSION] = {"unknown_version", PI_UNDECODED, PI_WARN,
                            "Unknown record version or kind"},
    [EI_LOST] = {"records_lost", PI_SEQUENCE, PI_WARN, "The recorder lost records here"},
};

const value_string *errno_names(void)
{
    return linux_errno_names;
}

static void register_loose_fields(envelope_fields *fields, int proto, const char *prefix)
{
    wmem_allocator_t *scope = wmem_epan_scope();
    hf_register_info *hf = wmem_alloc_array(scope, hf_register_info, HF_COUNT);
    ei_register_info *ei = wmem_alloc_array(scope, ei_register_info, EI_COUNT);

    for (size_t i = 0; i < HF_COUNT; i++) {
        const char *abbrev = wmem_strdup_printf(scope, "%s.%s", prefix, loose_fields[i].abbrev);
        fields->hf[i] = UNREGISTERED;
        hf[i] = (hf_register_info){&fields->hf[i],
                                   {loose_fields[i].name, abbrev, loose_fields[i].type,
                                    loose_fields[i].display, NULL, 0, NULL, HFILL}};
    }
    proto_register_field_array(proto, hf, HF_COUNT);

    fields->ei = wmem_alloc_array(scope, expert_field, EI_COUNT);
    for (size_t i = 0; i < EI_COUNT; i++) {
        const char *abbrev = wmem_strdup_printf(scope, "%s.%s", prefix, experts[i].abbrev);
        fields->ei[i] = (expert_field)EI_INIT;
        ei[i] = (ei_register_info){
            &fields->ei[i],
            {abbrev, experts[i].group, experts[i].severity, experts[i].summary, EXPFILL}};
    }
    expert_register_field_array(expert_register_protocol(proto), ei, EI_COUNT);
}

const envelope_fields *envelope_register(int proto, const char *prefix)
{
    envelope_fields *fields = wmem_new(wmem_epan_scope(), envelope_fields);
    *fields = (envelope_fields){
        .preamble = {prefix, .rows = preamble_rows},
        .header = {prefix, .rows = header_rows},
        .outcome = {prefix, .rows = outcome_rows},
        .section = {prefix, .rows = section_rows},
        .ett_record = UNREGISTERED,
        .ett_section = UNREGISTERED,
    };
    int *etts[] = {&fields->ett_record, &fields->ett_section};

    layout_register(proto, &fields->preamble);
    layout_register(proto, &fields->header);
    layout_register(proto, &fields->outcome);
    layout_register(proto, &fields->section);
    register_loose_fields(fields, proto, prefix);
    proto_register_subtree_array(etts, G_N_ELEMENTS(etts));
    return fields;
}
