/* Holds back the first flush of each QP, and adds the later ones to its count.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "flushes.h"

#include <string.h>

#include "abi/verbs_abi.h"
#include "rdmadump/ring.h"
#include "rdmadump/submit.h"

#define MOST_HELD 64

static struct held {
    union {
        struct record_header header;
        uint8_t bytes[RING_SMALL_SIZE];
    };
    size_t length;
    uint32_t qp_num, cq_handle;
} held[MOST_HELD];
static unsigned held_count;
static bool writing;

static uint32_t member(const struct call *call, size_t offset)
{
    return span_u32(call_section(call, RECORD_WC, 0), offset);
}

bool is_flush(const struct call *call)
{
    return call->header->kind == RECORD_COMPLETION &&
           member(call, offsetof(struct record_completion, status)) == WC_WR_FLUSH_ERR;
}

void flushes_write(void)
{
    static struct call call;

    writing = true;
    for (unsigned i = 0; i < held_count; i++)
        if (call_parse(&call, held[i].bytes, held[i].length))
            submit_call(&call, false);
    held_count = 0;
    writing = false;
}

static bool holds_for(uint64_t process)
{
    for (unsigned i = 0; i < held_count; i++)
        if (held[i].header.process == process)
            return true;
    return false;
}

bool flushes_take(const struct call *call)
{
    const struct record_header *header = call->header;

    if (writing)
        return false;
    if (!is_flush(call) || call->added_count || header->length < sizeof *header) {
        if (holds_for(header->process))
            flushes_write();
        return false;
    }

    uint32_t qp_num = member(call, offsetof(struct record_completion, qp_num));
    uint32_t cq_handle = member(call, offsetof(struct record_completion, cq_handle));
    for (struct held *one = held; one < held + held_count; one++) {
        if (one->header.process == header->process && one->header.context == header->context &&
            one->qp_num == qp_num && one->cq_handle == cq_handle) {
            one->header.result = (int64_t)((uint64_t)one->header.result + (uint64_t)header->result);
            return true;
        }
    }
    if (header->length > sizeof held->bytes)
        return false;
    if (held_count == MOST_HELD)
        flushes_write();

    struct held *first = &held[held_count++];
    *first = (struct held){.length = header->length, .qp_num = qp_num, .cq_handle = cq_handle};
    memcpy(first->bytes, header, header->length);
    return true;
}
