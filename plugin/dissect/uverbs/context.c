/* The context: making one, listing its objects, and INVOKE_WRITE.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "shared_rows.h"

static const field_flag core_support[] = {
    {0, "OPTIONAL_MR_ACCESS", "optional_mr_access"},
    {1, "ROBUST_UDATA", "robust_udata"},
    {0},
};

#define COMP_VECTORS                                                                               \
    "Completion vectors", "device.num_comp_vectors", AS_DEC, CALL(device.num_comp_vectors)
#define CORE_SUPPORT "Core support", "device.core_support", AS_FLAGS(core_support)

static payload_hook dissect_handles;

/* clang-format off */
static payload handle_list = {.tail = dissect_handles,
    .element = STRUCT(4, {AT(0, 4), "Handle", "info.handle", AS_DEC})};
/* clang-format on */

/* The kernel fills only as much of the buffer as there are handles. */
static void dissect_handles(decoding *d, const field_span *span, proto_tree *tree)
{
    payload_dissect_array(d, handle_list.element, d->summary.entries.number, 4, span, tree);
}

/* clang-format off */
static const command commands[] = {
    {0, "GET_CONTEXT", ROLE("get_context", VERB_GET_CONTEXT), NO_ROWS(8), STRUCT(8,
        {AT(0, 4), "Event descriptor", "async.fd", AS_SIGNED},
        {AT(4, 4), COMP_VECTORS})},
    {0},
};

static const method methods[] = {
    {OBJECT_DEVICE, 0, "INVOKE_WRITE", ATTRIBUTES(
        {0, "CORE_IN", IN_BYTES, .source = FROM_COMMAND},
        {1, "CORE_OUT", OUT_BYTES, .source = FROM_COMMAND},
        {2, "WRITE_CMD", IN_BYTES, .source = FROM_FRAMING},
        DRIVER_PARTS)},
    {OBJECT_DEVICE, 1, "INFO_HANDLES", VERB("info_handles"), ATTRIBUTES(
        {0, "INFO_OBJECT_ID", IN(2, "Object", "info.object_id", AS_DEC)},
        {1, "INFO_TOTAL_HANDLES",
            OUT(4, "Total handles", "info.total_handles", AS_DEC, NOTE(entries))},
        {2, "INFO_HANDLES_LIST", OUT_STRUCT(&handle_list)})},
    {OBJECT_DEVICE, 3, "GET_CONTEXT", ROLE("get_context", VERB_GET_CONTEXT), ATTRIBUTES(
        {0, "GET_CONTEXT_NUM_COMP_VECTORS", OUT(4, COMP_VECTORS)},
        {1, "GET_CONTEXT_CORE_SUPPORT", OUT(8, CORE_SUPPORT)},
        {2, "GET_CONTEXT_FD_ARR",
            IN_STRUCT(ARRAY_OF(4, "Capability descriptor", "device.capability_fd", AS_SIGNED))},
        DRIVER_PARTS)},
    {OBJECT_DEVICE, 4, "QUERY_CONTEXT", VERB("query_context"), ATTRIBUTES(
        {0, "QUERY_CONTEXT_NUM_COMP_VECTORS", OUT(4, COMP_VECTORS)},
        {1, "QUERY_CONTEXT_CORE_SUPPORT", OUT(8, CORE_SUPPORT)})},
    {0},
};
/* clang-format on */

const family context_family = {commands, .methods = methods};
