/* Builds a section of facts.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "facts.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "options.h"

#define NUMBER_SIZE sizeof "18446744073709551615"

void facts_text(struct facts *facts, const char *name, const char *value)
{
    size_t name_length = strcspn(name, " \n");
    size_t value_length = value ? strcspn(value, "\n") : 0;
    size_t needed = facts->length + name_length + value_length + sizeof " \n";

    if (!value_length)
        return;
    if (needed > facts->capacity) {
        facts->capacity = needed * 2;
        facts->text = realloc(facts->text, facts->capacity);
        if (!facts->text)
            err(EXIT_OWN_ERROR, NULL);
    }
    facts->length += (size_t)sprintf(facts->text + facts->length, "%.*s %.*s\n", (int)name_length,
                                     name, (int)value_length, value);
}

void facts_number(struct facts *facts, const char *name, uint64_t value)
{
    char text[NUMBER_SIZE];

    snprintf(text, sizeof text, "%" PRIu64, value);
    facts_text(facts, name, text);
}

void facts_hex(struct facts *facts, const char *name, uint64_t value)
{
    char text[NUMBER_SIZE];

    snprintf(text, sizeof text, "0x%" PRIx64, value);
    facts_text(facts, name, text);
}

void facts_free(struct facts *facts)
{
    free(facts->text);
    *facts = (struct facts){0};
}
