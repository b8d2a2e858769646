/* What the preloaded library tells the writer besides the records themselves. The writer turns
 * these sections into others, so none of them reaches a capture.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_HANDOVER_H
#define RDMADUMP_HANDOVER_H

#include <stdatomic.h>
#include <stdint.h>

#include "abi/record.h"

/* Bits of ring.switches. */
enum {
    WATCH_LIBRARY = 1 << 0,   /* completions, posts and refusals */
    WATCH_PROCESSES = 1 << 1, /* ranks, limits and exits */
    CALLERS_OF_FAILURES = 1 << 2,
    CALLERS_OF_ALL = 1 << 3,
};

#define HANDOVER_IDENTITY ((enum record_tag)61) /* struct identity, in a thread's first record */
#define HANDOVER_REAPED ((enum record_tag)62)   /* struct reaped, in a RECORD_EXIT of the parent */
#define HANDOVER_STACK ((enum record_tag)63)    /* STACK_FRAME words, innermost first */

/* Where launchers put a process's rank, most telling first: torchrun's workers also inherit the
 * rank that srun gave to torchrun. */
#define RANK_VARIABLES "OMPI_COMM_WORLD_RANK", "RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"

/* RECORD_NO_NUMBER unless the text is a number and nothing else. */
static inline uint32_t rank_from_text(const char *text)
{
    uint64_t rank = 0;

    if (!text || !*text)
        return RECORD_NO_NUMBER;
    for (; *text >= '0' && *text <= '9' && rank < RECORD_NO_NUMBER; text++)
        rank = rank * 10 + (uint64_t)(*text - '0');
    return *text || rank > RECORD_NO_NUMBER ? RECORD_NO_NUMBER : (uint32_t)rank;
}

struct identity {
    struct record_memlock memlock;
    uint32_t rank;
    uint32_t visible; /* the writer knows the process by the same ID */
};

struct reaped {
    int32_t pid;
    int32_t status; /* as from waitpid */
};

enum {
    STACK_DEPTH = 24,
    CODE_FILES = 512,
    STACK_OFFSET_BITS = 48,
};

/* A return address, as a place in one of ring.code_files. */
#define STACK_FRAME(file, offset) ((uint64_t)(file) << STACK_OFFSET_BITS | (offset))
#define STACK_FILE(frame) ((frame) >> STACK_OFFSET_BITS)
#define STACK_OFFSET(frame) ((frame) & ((UINT64_C(1) << STACK_OFFSET_BITS) - 1))

/* A program or a library that some stack runs through. It is named here, and not looked up in
 * /proc, because the process has often ended by the time that the writer reads its records. */
struct code_file {
    _Atomic uint64_t key; /* a hash of the rest; 0 for a free entry */
    uint8_t build_id_length;
    uint8_t build_id[31];
    char path[472];
};

#endif
