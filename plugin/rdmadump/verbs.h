/* The verbs by name, with the little that the writer must know of each. Their meaning is the
 * plugin's business.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_VERBS_H
#define RDMADUMP_VERBS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum verb_form {
    VERB_COMMAND, /* by write() or INVOKE_WRITE; the code is the command, with its extended flag */
    VERB_METHOD,  /* the code is METHOD(object, method) */
    VERB_CM,
    VERB_OTHER, /* the code is a record_kind, or VERB_PROBE */
};

/* libibverbs opens a device with an INVOKE_WRITE that has no buffers, and must fail. */
#define VERB_PROBE UINT32_MAX

#define METHOD(object, method) ((uint32_t)(object) << 16 | (method))
#define EXTENDED(command) (UINT32_C(0x80000000) | (command))

struct verb {
    enum verb_form form;
    uint32_t code;
    const char *name;
    /* It releases a handle or sets off an answer, which another thread may see before it returns.
     * Such a call takes its place in the capture when it starts. */
    bool early;
    /* The attribute, if any, that is an output too long to be inline; 0 for none. */
    uint16_t output;
    /* It tells of the circumstances, such as the host's state, and is not counted as a call. It is
     * kept under --failures, and left out under --verbs unless it is named. */
    bool background;
};

extern const struct verb *verbs;
extern size_t verb_count;

/* Adds a source's rows, which end with an empty one, before any verb has been looked up. */
void verbs_add(const struct verb *rows);

/* Never NULL: what has no row is the verb "unknown". */
const struct verb *verb_find(enum verb_form form, uint32_t code, uint32_t driver);

void verbs_print_names(void);

#endif
