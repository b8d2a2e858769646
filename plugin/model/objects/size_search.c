/* Follows each thread while it does nothing but make a QP and destroy it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "size_search.h"

/* One QP that is made and destroyed at once may be a test of something else. */
#define TRIALS_OF_A_SEARCH 2

typedef struct {
    const verbs_object *trial; /* made, and not destroyed yet */
    uint64_t first_inline, last_inline;
    unsigned trials;
} size_search;

static size_search *search_of(const verbs_step *step)
{
    return keymap_get(step->objects->searches, KEY(step->frame->process->number, step->call->tid));
}

bool size_search_explains(const verbs_step *step)
{
    const verbs_call *call = step->call;
    const size_search *search = search_of(step);

    return search && !search->trial && search->trials >= TRIALS_OF_A_SEARCH &&
           search->last_inline > search->first_inline &&
           call->qp.max_inline_data.number > search->last_inline &&
           (call->error == EINVAL || call->error == ENOMEM || !call->error);
}

static void add_trial(const verbs_step *step, size_search *search)
{
    const verbs_call *call = step->call;
    const field_value *asked = &call->library.asked.max_inline_data;
    uint64_t size = asked->seen ? asked->number : call->qp.max_inline_data.number;

    if (!search) {
        search = wmem_new0(step->objects->scope, size_search);
        keymap_put(step->objects->searches, KEY(step->frame->process->number, call->tid), search);
    }
    if (search->trial || !search->trials || size < search->last_inline)
        *search = (size_search){.first_inline = size};
    search->trial = step->frame->made;
    search->last_inline = size;
}

void size_search_follow(const verbs_step *step)
{
    const verbs_frame *frame = step->frame;
    size_search *search = search_of(step);
    /* A provider registers a QP's memory, and allocates its doorbell, with calls of their own. */
    bool providers_own = step->call->verb == VERB_OTHER || verbs_object_of(frame, VERBS_MR);

    if (frame->made && frame->made->type == VERBS_QP) {
        add_trial(step, search);
    } else if (search && search->trial && frame->destroyed == search->trial) {
        search->trial = NULL;
        search->trials++;
    } else if (search && !providers_own) {
        *search = (size_search){0};
    }
}
