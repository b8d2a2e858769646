/* Splits a fuzzer's input, and mutates it a piece at a time.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "input.h"

#include "abi/record.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define MAX_PIECE_LENGTH 0xffff

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *input, size_t size, size_t max_size, unsigned seed);

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

unsigned input_split(const uint8_t *input, size_t size, piece pieces[MAX_PIECES])
{
    unsigned count = 0;

    for (size_t at = 1; at + sizeof(piece_header) <= size && count < MAX_PIECES; count++) {
        piece *part = &pieces[count];

        memcpy(&part->header, input + at, sizeof part->header);
        at += sizeof part->header;
        part->bytes = input + at;
        part->length = least(part->header.length[0] | part->header.length[1] << 8, size - at);
        at += part->length;
    }
    return count;
}

piece_kind piece_kind_of(const piece *part)
{
    return (part->header.kind & 0xf) % PIECE_KINDS;
}

uint8_t *piece_frame(const piece *part, size_t *length)
{
    piece_kind kind = piece_kind_of(part);
    size_t tags = kind == PIECE_UMAD || kind == PIECE_UVERBS ? RECORD_PDU_LENGTH : 0;

    *length = tags + part->length;
    uint8_t *frame = malloc(*length ? *length : 1);
    size_t kind_at = offsetof(struct record_header, kind);
    bool of_host = part->length > kind_at && RECORD_IS_HOST_STATE(part->bytes[kind_at]);

    memcpy(frame,
           kind == PIECE_UMAD ? RECORD_PDU_UMAD
           : of_host          ? RECORD_PDU_HOST
                              : RECORD_PDU_UVERBS,
           tags);
    memcpy(frame + tags, part->bytes, part->length);
    return frame;
}

static size_t join(uint8_t *output, size_t room, const piece *pieces, unsigned count)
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

/* Fields have fixed places, so a change that keeps the length gets past more of the decoder. */
static void mutate_bytes(piece *part, bool keep_length)
{
    static uint8_t changed[MAX_PIECE_LENGTH];
    size_t room =
        keep_length && part->length ? part->length : least(part->length + 64, sizeof changed);

    memcpy(changed, part->bytes, part->length);
    size_t length = LLVMFuzzerMutate(changed, part->length, room);
    part->bytes = changed;
    part->length = keep_length ? part->length : length;
}

/* The models care about the order of frames, which libFuzzer's own mutations would only break. */
size_t LLVMFuzzerCustomMutator(uint8_t *input, size_t size, size_t max_size, unsigned seed)
{
    piece pieces[MAX_PIECES];
    unsigned count = input_split(input, size, pieces);

    if (count == 0)
        return LLVMFuzzerMutate(input, size, max_size);

    piece *one = &pieces[rand_r(&seed) % count], *other = &pieces[rand_r(&seed) % count];
    piece saved = *one;
    unsigned choice = rand_r(&seed) % 16;

    if (choice == 0) {
        input[0] = (uint8_t)rand_r(&seed);
    } else if (choice == 1) {
        memmove(one, one + 1, (size_t)(&pieces[--count] - one) * sizeof *one);
    } else if (choice <= 3 && count < MAX_PIECES) {
        memmove(other + 1, other, (size_t)(&pieces[count++] - other) * sizeof *other);
        *other = saved;
    } else if (choice == 4) {
        *one = *other;
        *other = saved;
    } else if (choice == 5) {
        ((uint8_t *)&one->header)[offsetof(piece_header, kind) + rand_r(&seed) % 3] =
            (uint8_t)rand_r(&seed);
    } else {
        mutate_bytes(one, choice > 7);
    }

    uint8_t *joined = malloc(max_size);
    size = join(joined, max_size, pieces, count);
    memcpy(input + 1, joined + 1, size - 1);
    free(joined);
    return size;
}
