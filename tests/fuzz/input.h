/* A fuzzer's input: a byte of options, then pieces. Each piece is a header and its bytes.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FUZZ_INPUT_H
#define RDMASHARK_FUZZ_INPUT_H

#include <stddef.h>
#include <stdint.h>

#define MAX_PIECES 256

typedef enum {
    PIECE_INFINIBAND,
    PIECE_ETHERNET,
    PIECE_UMAD,
    PIECE_UVERBS,
    PIECE_NAME_MAP,
    PIECE_CABLING,
    PIECE_KINDS,
} piece_kind;

typedef struct {
    uint8_t length[2]; /* little-endian */
    uint8_t kind;      /* in the low four bits; the interface is in the top one */
    uint8_t cut_off;   /* how many bytes the capture left out */
    uint8_t delay;     /* since the last frame: seconds in the high four bits, and milliseconds */
} piece_header;

typedef struct {
    piece_header header;
    const uint8_t *bytes;
    size_t length;
} piece;

/* Returns how many pieces there are. */
unsigned input_split(const uint8_t *input, size_t size, piece pieces[MAX_PIECES]);
/* Writes as many pieces as fit after the byte of options, and returns the input's size. */
size_t input_join(uint8_t *output, size_t room, const piece *pieces, unsigned count);

piece_kind piece_kind_of(const piece *part);
/* The piece as a frame, in an allocation of its own, so that ASan sees a read past its end. */
uint8_t *piece_frame(const piece *part, size_t *length);

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);

#endif
