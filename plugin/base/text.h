/* Text that comes from a capture, and small pieces of wording.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_TEXT_H
#define RDMASHARK_TEXT_H

#include "compat.h"

#include <inttypes.h>
#include <string.h>

/* The bytes up to the first NUL as printable UTF-8, with control characters spelled as escapes.
 * All text from a capture enters through here, so nothing later can send a terminal a command. */
static inline char *text_from_bytes(wmem_allocator_t *scope, const uint8_t *bytes, size_t length)
{
    return format_text(scope, (const void *)bytes, strnlen((const char *)bytes, length));
}

/* "1 call", "2 calls". */
static inline const char *text_count(wmem_allocator_t *scope, uint64_t count, const char *one,
                                     const char *many)
{
    return wmem_strdup_printf(scope, "%" PRIu64 " %s", count, count == 1 ? one : many);
}

/* "655 ms", "2.04 s": three digits, in the largest unit that leaves one before the point. */
static inline const char *text_duration(wmem_allocator_t *scope, int64_t nanoseconds)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    double value = (double)nanoseconds;
    size_t unit = 0;

    for (; value >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        value /= 1000;
    return wmem_strdup_printf(scope, value < 999.5 ? "%.3g %s" : "%.0f %s", value, units[unit]);
}

#endif
