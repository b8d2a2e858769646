/* Mutates an input a piece at a time. The models care about the order of frames, which libFuzzer's
 * own mutations would only break.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "input.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define MAX_PIECE_LENGTH 0xffff
#define MAX_GROWTH 64
/* libFuzzer would spend half of its time on crossing inputs. */
#define ONE_CROSSING_IN 16
#define MAX_PIECES_CROSSED 4

typedef struct {
    uint8_t options;
    piece pieces[MAX_PIECES];
    unsigned count;
    unsigned seed;
} draft;

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *input, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *input, size_t size, const uint8_t *donor,
                                 size_t donor_size, uint8_t *output, size_t max_size,
                                 unsigned seed);

/* The bytes of the one piece that a mutation changes. */
static uint8_t changed[MAX_PIECE_LENGTH];

/* A number below `limit`, or 0 if there is none. */
static unsigned below(draft *next, size_t limit)
{
    return limit ? (unsigned)rand_r(&next->seed) % limit : 0;
}

static piece *any_piece(draft *next)
{
    return &next->pieces[below(next, next->count)];
}

static piece *piece_to_change(draft *next)
{
    piece *part = any_piece(next);

    /* A side file comes first in a seed, and deserves as many changes as all of the frames. */
    if (piece_kind_of(&next->pieces[0]) >= PIECE_NAME_MAP && below(next, 2))
        part = &next->pieces[0];
    memcpy(changed, part->bytes, part->length);
    part->bytes = changed;
    return part;
}

static void insert(draft *next, unsigned at, piece added)
{
    if (next->count == MAX_PIECES)
        return;
    memmove(&next->pieces[at + 1], &next->pieces[at], (next->count++ - at) * sizeof added);
    next->pieces[at] = added;
}

static void change_options(draft *next)
{
    next->options = (uint8_t)below(next, 256);
}

static void change_header(draft *next)
{
    piece_header *header = &any_piece(next)->header;
    uint8_t *members[] = {&header->kind, &header->cut_off, &header->delay};

    *members[below(next, sizeof members / sizeof *members)] = (uint8_t)below(next, 256);
}

/* libFuzzer keeps the shortest input that reaches a place, so this makes the corpus quick to run.
 */
static void drop_pieces(draft *next)
{
    unsigned at = below(next, next->count);
    unsigned count = 1 + (below(next, 2) ? below(next, next->count - at) : 0);

    next->count -= count;
    memmove(&next->pieces[at], &next->pieces[at + count], (next->count - at) * sizeof(piece));
}

static void repeat_piece(draft *next)
{
    piece repeated = *any_piece(next);

    insert(next, below(next, next->count + 1), repeated);
}

static void swap_pieces(draft *next)
{
    piece *one = any_piece(next), *other = any_piece(next);
    piece saved = *one;

    *one = *other;
    *other = saved;
}

static void change_length(draft *next)
{
    piece *part = piece_to_change(next);

    part->length =
        LLVMFuzzerMutate(changed, part->length, MIN(part->length + MAX_GROWTH, sizeof changed));
}

/* Fields have fixed places, so a change within a few bytes gets past more of the decoder. */
static void change_field(draft *next)
{
    const piece *part = piece_to_change(next);
    size_t at = below(next, part->length);
    size_t wanted = 1U << below(next, 4), width = MIN(wanted, part->length - at);

    if (width && piece_kind_of(part) < PIECE_NAME_MAP)
        LLVMFuzzerMutate(changed + at, width, width);
    else if (width)
        LLVMFuzzerMutate(changed, part->length, part->length);
}

/* Most codes and counts are small, and most limits are all ones. */
static void set_field(draft *next)
{
    const piece *part = piece_to_change(next);
    size_t width = 1U << below(next, 4), at = below(next, part->length / width) * width;
    int value = width == 1 ? (int)below(next, 32) : below(next, 2) ? 0xff : 0;

    memset(changed + at, value, width);
}

/* Frames bear on each other only if they agree on an ID, which chance would never bring about. */
static void copy_field(draft *next)
{
    piece source = *any_piece(next);
    const piece *part = piece_to_change(next);
    size_t shared = MIN(source.length, part->length), width = 2U << below(next, 5);
    size_t at = below(next, shared / width) * width;

    memmove(changed + at, source.bytes + at, MIN(width, shared));
}

/* The pieces may point into `output`. */
static size_t finish(const draft *next, uint8_t *output, size_t max_size)
{
    static uint8_t joined[MAX_PIECE_LENGTH];
    size_t size = input_join(joined, MIN(max_size, sizeof joined), next->pieces, next->count);

    joined[0] = next->options;
    memcpy(output, joined, size);
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *input, size_t size, size_t max_size, unsigned seed)
{
    /* A mutation is listed as often as it should be chosen. */
    static void (*const mutations[])(draft *) = {
        change_options, change_header, drop_pieces,  drop_pieces,  drop_pieces,  repeat_piece,
        swap_pieces,    change_length, change_field, change_field, change_field, change_field,
        set_field,      set_field,     set_field,    copy_field,
    };
    draft next = {.seed = seed};

    next.count = input_split(input, size, next.pieces);
    if (next.count == 0)
        return LLVMFuzzerMutate(input, size, max_size);
    next.options = input[0];
    mutations[below(&next, sizeof mutations / sizeof *mutations)](&next);
    return finish(&next, input, max_size);
}

/* Adds a few frames of another input. After a result of 0, libFuzzer chooses a mutator again. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *input, size_t size, const uint8_t *donor,
                                 size_t donor_size, uint8_t *output, size_t max_size, unsigned seed)
{
    if (size == 0 || seed % ONE_CROSSING_IN != 0)
        return 0;

    draft next = {.options = input[0], .seed = seed};
    piece given[MAX_PIECES];
    unsigned given_count = input_split(donor, donor_size, given);

    next.count = input_split(input, size, next.pieces);
    unsigned from = below(&next, given_count), to = below(&next, next.count + 1);
    for (unsigned left = 1 + below(&next, MAX_PIECES_CROSSED); left && from < given_count; left--)
        insert(&next, to++, given[from++]);
    return finish(&next, output, max_size);
}
