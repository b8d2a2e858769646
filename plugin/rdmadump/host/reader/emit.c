/* Writes records to rdmadump.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "reader.h"

/* Leaves room for what rdmadump adds. */
#define LONGEST_RECORD (RECORD_MAX_FRAME - 1024)

static union {
    struct record_header header;
    uint8_t bytes[LONGEST_RECORD];
} record;

static void add_section(enum record_tag tag, unsigned index, const char *text, size_t length)
{
    struct record_section section = {tag, (uint16_t)index, 0, (uint32_t)length, (uint32_t)length};
    size_t size = sizeof section + RECORD_ALIGN(section.length);
    uint8_t *to = record.bytes + record.header.length;

    if (!length || size > sizeof record - record.header.length)
        return;
    memset(to, 0, size);
    memcpy(to, &section, sizeof section);
    memcpy(to + sizeof section, text, length);
    record.header.length += (uint32_t)size;
}

void emit_begin(enum record_kind kind, const char *device, uint32_t pid)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    record.header = (struct record_header){
        .length = sizeof record.header,
        .kind = kind,
        .pid = pid,
        .fd = -1,
        .start = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec,
    };
    emit_text(RECORD_DEVICE, device);
}

void emit_text(enum record_tag tag, const char *text)
{
    add_section(tag, 0, text, text ? strlen(text) : 0);
}

void emit_facts(enum record_tag tag, unsigned index, struct facts *facts)
{
    add_section(tag, index, facts->text, facts->length);
    facts_free(facts);
}

/* Each is sent at once, since the next adapter may hang. */
void emit_end(void)
{
    if (fwrite(&record, record.header.length, 1, stdout) != 1 || fflush(stdout) != 0)
        exit(EXIT_FAILURE);
}
