/* Finds the verbs library's contexts and QPs, and puts the wrappers in their tables.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "watch.h"

#include <errno.h>
#include <string.h>

#include "outstanding.h"
#include "process.h"
#include "rdmadump/uapi.h"
#include "stack.h"

/* Far more than the private table has. A flag follows it, and no function has so low an address. */
#define MOST_PRIVATE_ENTRIES 512
#define LOWEST_CODE 0x10000

/* The CREATE methods all have this number, and the CQ's has its user handle in this attribute. */
enum {
    METHOD_CREATE = 0,
    ATTR_CREATE_CQ_USER_HANDLE = 2
};

/* Where our own code is, and then each provider's. */
static struct code_range known_code[1 + WRAPPER_COPIES];
static _Atomic unsigned known_code_count;

bool wrap(struct wrappers *wrappers, operation *entry)
{
    operation current = __atomic_load_n(entry, __ATOMIC_ACQUIRE);

    for (unsigned i = 0; i < WRAPPER_COPIES; i++)
        if (!current || current == wrappers->copies[i])
            return true;
    for (unsigned i = 0; i < WRAPPER_COPIES; i++) {
        operation taken = NULL;

        if (__atomic_compare_exchange_n(&wrappers->next[i], &taken, current, false,
                                        __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) ||
            taken == current) {
            __atomic_store_n(entry, wrappers->copies[i], __ATOMIC_SEQ_CST);
            return true;
        }
    }
    return false;
}

/* The private table's layout changes between releases. But the public table keeps a copy of each
 * older entry, for programs built long ago, and so tells us which value to look for. */
bool wrap_private(struct wrappers *wrappers, struct lib_extended_context *extended, unsigned op)
{
    operation wanted = extended->context.ops[op];
    operation entry;
    unsigned found = 0, matches = 0;
    struct peek peek;

    peek_start(&peek);
    for (unsigned i = 0; wanted && i < MOST_PRIVATE_ENTRIES; i++) {
        if (!peek_guess(&peek, &entry, (uintptr_t)extended->priv + i * sizeof entry,
                        sizeof entry) ||
            (matches && (uintptr_t)entry < LOWEST_CODE))
            break;
        if (entry == wanted) {
            found = i;
            matches++;
        }
    }
    return matches == 1 && wrap(wrappers, &extended->priv[found]);
}

bool watch_is_code(operation entry)
{
    for (unsigned i = 0; i < sizeof known_code / sizeof *known_code; i++)
        if ((uintptr_t)entry >= known_code[i].start && (uintptr_t)entry < known_code[i].end)
            return true;
    return false;
}

static bool learn_code(operation function)
{
    struct code_range range;

    if (watch_is_code(function))
        return true;
    if (!stack_code_around((uintptr_t)function, &range))
        return false;

    unsigned index = atomic_fetch_add(&known_code_count, 1);
    if (index >= sizeof known_code / sizeof *known_code)
        return false;
    known_code[index].start = range.start;
    atomic_thread_fence(memory_order_seq_cst);
    known_code[index].end = range.end;
    return true;
}

/* Every QP is modified before it is used, whichever function made it. By then its provider has
 * filled in its tables and those of its CQs, and mlx5 has just rewritten wr_complete. */
DEFINE_WRAPPER(int, modify_qp, (struct lib_qp * qp, void *attributes, int mask), qp, attributes,
               mask)
{
    int result = CALL(modify_qp)(qp, attributes, mask);
    int error = errno;

    completions_watch_cq(qp->send_cq, qp->context);
    completions_watch_cq(qp->recv_cq, qp->context);
    posts_watch_qp(qp);
    errno = error;
    return result;
}

/* The user handle may be anything, if the program makes its system calls itself. */
static struct lib_extended_context *context_of_cq(uint64_t cq, int fd)
{
    struct lib_extended_context copy;
    uintptr_t context;
    struct peek peek;

    peek_start(&peek);
    if (!peek_guess(&peek, &context, (uintptr_t)cq, sizeof context))
        return NULL;

    uintptr_t extended = context - offsetof(struct lib_extended_context, context);
    if (!peek_guess(&peek, &copy, extended, sizeof copy) || copy.context.cmd_fd != fd ||
        copy.context.abi_compat != LIB_ABI_IS_EXTENDED || copy.sz < sizeof copy)
        return NULL;
    return (struct lib_extended_context *)extended;
}

static void watch_context(struct lib_extended_context *extended, struct device *device)
{
    struct lib_context *context = &extended->context;
    bool whole = learn_code((operation)wrap) && learn_code(context->ops[OP_POLL_CQ]);

    whole &= completions_watch_context(context);
    whole &= posts_watch_context(context);
    whole &= wrap_private(&modify_qp_wrappers, extended, OP_MODIFY_QP);
    refusals_watch_context(extended);
    if (process_ring()->data_path)
        outstanding_watch_context(extended);
    if (whole)
        device->watched =
            RECORD_WATCHES_COMPLETIONS | (process_ring()->data_path ? RECORD_WATCHES_REQUESTS : 0);
}

/* What a call makes, read from our own copy of its request. */
struct creation {
    uint32_t verb; /* enum record_asked_verb, or 0 */
    uint64_t user_handle;
};

static const struct record_section *section_of(const struct entry *entry, enum record_tag tag,
                                               unsigned index)
{
    for (uint32_t at = sizeof *entry->header; at < entry->length;) {
        const struct record_section *section = (const void *)((uint8_t *)entry->header + at);

        if (section->tag == tag && section->index == index)
            return section;
        at += (uint32_t)entry_room(section->length);
    }
    return NULL;
}

/* `body` is where the command's own structure starts in the section. */
static struct creation created_by_command(uint32_t command, const struct record_section *section,
                                          size_t body)
{
    struct creation made = {0};

    switch (command & ~IB_USER_VERBS_CMD_FLAG_EXTENDED) {
    case IB_USER_VERBS_CMD_CREATE_QP:
        return (struct creation){.verb = RECORD_CREATE_QP};
    case IB_USER_VERBS_CMD_CREATE_SRQ:
    case IB_USER_VERBS_CMD_CREATE_XSRQ:
        return (struct creation){.verb = RECORD_CREATE_SRQ};
    case IB_USER_VERBS_CMD_CREATE_CQ:
        if (!(command & IB_USER_VERBS_CMD_FLAG_EXTENDED))
            body += offsetof(struct ib_uverbs_create_cq, user_handle);
        if (section && section->length >= body + sizeof made.user_handle)
            memcpy(&made.user_handle, (const uint8_t *)(section + 1) + body,
                   sizeof made.user_handle);
        made.verb = RECORD_CREATE_CQ;
        return made;
    default:
        return made;
    }
}

static struct creation created_by_ioctl(const struct entry *entry,
                                        const struct record_section *request)
{
    const struct ib_uverbs_ioctl_hdr *header = (const void *)(request + 1);
    size_t count = (request->length - sizeof *header) / sizeof *header->attrs;
    bool wraps = header->object_id == OBJECT_DEVICE && header->method_id == METHOD_INVOKE_WRITE;
    const struct record_section *core = NULL;
    uint32_t command = UINT32_MAX;
    uint64_t user_handle = 0;

    if (!wraps && header->method_id != METHOD_CREATE)
        return (struct creation){0};
    for (unsigned i = 0; i < count; i++) {
        const struct ib_uverbs_attr *attribute = &header->attrs[i];

        if (wraps && attribute->attr_id == ATTR_WRITE_CMD)
            command = (uint32_t)attribute->data;
        else if (wraps && attribute->attr_id == ATTR_CORE_IN)
            core = section_of(entry, RECORD_INPUT, i);
        else if (attribute->attr_id == ATTR_CREATE_CQ_USER_HANDLE)
            user_handle = attribute->data;
    }
    if (wraps)
        return created_by_command(command, core, 0);
    if (header->object_id == OBJECT_CQ)
        return (struct creation){RECORD_CREATE_CQ, user_handle};
    if (header->object_id == OBJECT_QP)
        return (struct creation){.verb = RECORD_CREATE_QP};
    return (struct creation){.verb = header->object_id == OBJECT_SRQ ? RECORD_CREATE_SRQ : 0};
}

static struct creation created_by(const struct entry *entry)
{
    const struct record_section *request = section_of(entry, RECORD_REQUEST, 0);

    /* Every request that makes a queue is longer than an ioctl's header, in either form. */
    if (!request || request->length < sizeof(struct ib_uverbs_ioctl_hdr))
        return (struct creation){0};
    if (entry->header->kind == RECORD_IOCTL)
        return created_by_ioctl(entry, request);

    const struct ib_uverbs_cmd_hdr *header = (const void *)(request + 1);
    bool extended = header->command & IB_USER_VERBS_CMD_FLAG_EXTENDED;
    return created_by_command(header->command, request,
                              sizeof *header + extended * sizeof(struct ib_uverbs_ex_cmd_hdr));
}

void watch_add_sections(struct entry *entry, struct device *device)
{
    if (!(entry->ring->switches & WATCH_LIBRARY))
        return;

    struct creation made = created_by(entry);
    const struct record_asked *asked = refusals_note_system_call(made.verb, entry->header->error);
    uint32_t watched = device->watched;

    if (asked)
        entry_add(entry, RECORD_ASKED, asked, sizeof *asked);
    if (made.verb == RECORD_CREATE_QP && watched && !entry->header->error)
        entry_add(entry, RECORD_WATCHED, &watched, sizeof watched);
    if (made.verb != RECORD_CREATE_CQ || watched)
        return;

    struct lib_extended_context *context = context_of_cq(made.user_handle, entry->header->fd);
    if (context)
        watch_context(context, device);
}

bool watch_open_entry(struct entry *entry, enum record_kind kind, const struct lib_context *context,
                      size_t room)
{
    struct device *device = descriptor_find(context->cmd_fd);

    peek_start(&entry->peek);
    return entry_open(entry, kind, context->cmd_fd, device ? device : &(struct device){0},
                      room + STACK_ROOM);
}

void watch_close_entry(struct entry *entry, int64_t count, int error, bool with_caller)
{
    if (with_caller)
        stack_add(entry);
    entry->slot->begun = atomic_fetch_add(&entry->ring->clock, 1);
    entry->header->start = clock_ns(CLOCK_REALTIME);
    entry->header->result = count;
    entry->header->error = error;
    entry_close(entry);
}
