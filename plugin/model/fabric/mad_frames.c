/* Per-frame state, in pages indexed by frame number. p_add_proto_data() would cost more in overhead
 * than the state itself.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mad_frames.h"

#include <string.h>

#define PAGE_FRAMES 64U

G_STATIC_ASSERT(sizeof(frame_state) <= 56);

static frame_state **pages;
static size_t page_count;

void frames_reset(void)
{
    pages = NULL;
    page_count = 0;
}

frame_state *frame_state_of(uint32_t frame)
{
    size_t page = frame / PAGE_FRAMES;

    if (page >= page_count) {
        size_t count = 2 * page + 1;
        pages = wmem_realloc(wmem_file_scope(), pages, count * sizeof(void *));
        memset(pages + page_count, 0, (count - page_count) * sizeof(void *));
        page_count = count;
    }
    if (!pages[page])
        pages[page] = wmem_alloc0_array(wmem_file_scope(), frame_state, PAGE_FRAMES);
    return &pages[page][frame % PAGE_FRAMES];
}

const char *frame_node_name(const frame_state *frame)
{
    return frame->name || !frame->identified ? frame->name : frame->node->name;
}

uint32_t frame_response(const frame_state *request)
{
    return request->first_try ? frame_state_of(request->first_try)->partner : 0;
}
