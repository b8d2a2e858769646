/* Splits a fuzzer's input into pieces, and joins them again.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "input.h"

#include "abi/record.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

unsigned input_split(const uint8_t *input, size_t size, piece pieces[MAX_PIECES])
{
    unsigned count = 0;

    for (size_t at = 1; at + sizeof(piece_header) <= size && count < MAX_PIECES; count++) {
        piece *part = &pieces[count];

        memcpy(&part->header, input + at, sizeof part->header);
        at += sizeof part->header;
        part->bytes = input + at;
        part->length = MIN(part->header.length[0] | (size_t)part->header.length[1] << 8, size - at);
        at += part->length;
    }
    return count;
}

size_t input_join(uint8_t *output, size_t room, const piece *pieces, unsigned count)
{
    size_t at = 1;

    for (const piece *part = pieces; part < pieces + count; part++) {
        piece_header header = part->header;

        if (at + sizeof header + part->length > room)
            break;
        header.length[0] = (uint8_t)part->length;
        header.length[1] = (uint8_t)(part->length >> 8);
        memcpy(output + at, &header, sizeof header);
        memcpy(output + at + sizeof header, part->bytes, part->length);
        at += sizeof header + part->length;
    }
    return at;
}

piece_kind piece_kind_of(const piece *part)
{
    return (part->header.kind & 0xf) % PIECE_KINDS;
}

/* The start of a record's frame, which names its dissector. */
static const char *tags_of(const piece *part)
{
    size_t kind_at = offsetof(struct record_header, kind);
    uint8_t kind = part->length > kind_at ? part->bytes[kind_at] : 0;

    return piece_kind_of(part) == PIECE_UMAD ? RECORD_PDU_UMAD
           : RECORD_IS_HOST_STATE(kind)      ? RECORD_PDU_HOST
           : RECORD_IS_KERNELS(kind)         ? RECORD_PDU_KERNEL
                                             : RECORD_PDU_UVERBS;
}

uint8_t *piece_frame(const piece *part, size_t *length)
{
    piece_kind kind = piece_kind_of(part);
    size_t tags = kind == PIECE_UMAD || kind == PIECE_UVERBS ? RECORD_PDU_LENGTH : 0;

    *length = tags + part->length;
    uint8_t *frame = malloc(*length ? *length : 1);
    memcpy(frame, tags_of(part), tags);
    memcpy(frame + tags, part->bytes, part->length);
    return frame;
}
