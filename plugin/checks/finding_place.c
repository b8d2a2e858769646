/* Words a finding's place.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "finding.h"

#include <inttypes.h>

static G_GNUC_PRINTF(2, 3) void add_word(wmem_strbuf_t *text, const char *format, ...)
{
    va_list arguments;

    if (wmem_strbuf_get_len(text))
        wmem_strbuf_append_c(text, ' ');
    va_start(arguments, format);
    wmem_strbuf_append_vprintf(text, format, arguments);
    va_end(arguments);
}

const char *finding_place_text(wmem_allocator_t *scope, const finding_place *place)
{
    wmem_strbuf_t *text = wmem_strbuf_new(scope, "");

    if (place->name)
        add_word(text, "%s", place->name);
    if (place->host)
        add_word(text, "%s", place->host);
    if (place->program || place->pid)
        add_word(text, "%s[%u]", place->program ? place->program : "", place->pid);
    if (place->rank.known)
        add_word(text, "rank %u", place->rank.value);
    if (place->device)
        add_word(text, "%s", place->device);
    if (place->port.known)
        add_word(text, "port %u", place->port.value);
    if (place->address)
        add_word(text, "%s", place->address);
    if (place->guid && place->lid)
        add_word(text, "(GUID 0x%016" PRIx64 ", LID %u)", place->guid, place->lid);
    else if (place->guid)
        add_word(text, "(GUID 0x%016" PRIx64 ")", place->guid);
    else if (place->lid)
        add_word(text, wmem_strbuf_get_len(text) ? "(LID %u)" : "LID %u", place->lid);
    if (place->qpn.known)
        add_word(text, "QP 0x%x", place->qpn.value);
    if (place->caller)
        add_word(text, "at %s", place->caller);
    return wmem_strbuf_finalize(text);
}
