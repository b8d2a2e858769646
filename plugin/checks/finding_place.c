/* Words a finding's place, and tells places apart.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "finding.h"

#include <inttypes.h>
#include <string.h>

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

/* A place's members as two lists, so that comparing and hashing cannot come to differ. */
typedef struct {
    uint64_t numbers[6];
    const char *texts[6];
} place_members;

static uint64_t or_none(known_number number)
{
    return number.known ? number.value : UINT64_MAX;
}

static place_members members_of(const finding_place *place)
{
    return (place_members){
        {place->guid, place->lid, place->pid, or_none(place->port), or_none(place->rank),
         or_none(place->qpn)},
        {place->name, place->host, place->device, place->program, place->address, place->caller}};
}

unsigned finding_place_hash(const finding_place *place)
{
    place_members members = members_of(place);
    unsigned hash = wmem_strong_hash((const uint8_t *)members.numbers, sizeof members.numbers);

    for (size_t i = 0; i < G_N_ELEMENTS(members.texts); i++)
        hash = hash * 31 + (members.texts[i] ? wmem_str_hash(members.texts[i]) : 0);
    return hash;
}

bool finding_places_equal(const finding_place *a, const finding_place *b)
{
    place_members left = members_of(a), right = members_of(b);

    for (size_t i = 0; i < G_N_ELEMENTS(left.texts); i++) {
        if (g_strcmp0(left.texts[i], right.texts[i]) != 0)
            return false;
    }
    return memcmp(left.numbers, right.numbers, sizeof left.numbers) == 0;
}
