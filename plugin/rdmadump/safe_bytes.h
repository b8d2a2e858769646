/* Which bytes of a record are known to hold no key. --redact-keys blanks all the others.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_SAFE_BYTES_H
#define RDMADUMP_SAFE_BYTES_H

#include "call.h"

#define ROWS(table) (sizeof(table) / sizeof *(table))

/* For a structure that ends where its buffer does. */
#define WHOLE UINT32_MAX

/* A structure that we know: all of its `size` bytes are safe, but for the keys. */
struct known {
    uint32_t size;
    struct {
        uint16_t offset, length;
    } keys[2];
};

/* Blanks the structure's keys, and all that follows it. */
static inline void keep_known(struct span span, struct known known)
{
    for (size_t i = 0; i < ROWS(known.keys); i++)
        span_blank(span, known.keys[i].offset, known.keys[i].length);
    span_blank(span, known.size, SIZE_MAX);
}

static inline void keep_first(struct span span, size_t length)
{
    span_blank(span, length, SIZE_MAX);
}

struct known_command {
    enum verb_form form;
    uint32_t code;
    struct known request, response;
};

/* Attributes are numbered from 0, and a driver's from 0x1000. So many of each are known. */
struct known_method {
    uint32_t code;
    uint8_t core_count, driver_count;
    uint32_t keys; /* 1 << ID for each core attribute that holds one */
};

/* safe_verbs.c. What has no row gets one in which nothing is known. */
struct known_command known_command(const struct call *call);
struct known_method known_method(const struct call *call);

/* What the driver adds to a verb's request or response. */
struct known known_driver_data(const struct call *call, bool response);

/* A command to an mlx5 adapter's firmware, or its answer. */
struct known known_firmware_command(unsigned opcode, bool response);

/* safe_mads.c */
void keep_safe_mad(struct span mad);
void keep_safe_umad_header(struct span header, bool sent);

#endif
