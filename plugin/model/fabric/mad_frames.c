/* Per-frame state, in pages indexed by frame number. p_add_proto_data() would cost more in overhead
 * than the state itself.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "learn.h"

#include <string.h>

#define PAGE_FRAMES 64U

G_STATIC_ASSERT(sizeof(mad_frame) <= 32);

typedef struct frame_pages {
    mad_frame **pages;
    size_t count;
} frame_pages;

void frames_init(fabric_model *fabric)
{
    fabric->frames = wmem_new0(fabric->scope, frame_pages);
}

mad_frame *mad_frame_add(fabric_model *fabric, uint32_t frame)
{
    frame_pages *all = fabric->frames;
    size_t page = frame / PAGE_FRAMES;

    if (page >= all->count) {
        size_t count = 2 * page + 1;
        all->pages = wmem_realloc(fabric->scope, all->pages, count * sizeof(void *));
        memset(all->pages + all->count, 0, (count - all->count) * sizeof(void *));
        all->count = count;
    }
    if (!all->pages[page])
        all->pages[page] = wmem_alloc0_array(fabric->scope, mad_frame, PAGE_FRAMES);
    return &all->pages[page][frame % PAGE_FRAMES];
}

const mad_frame *mad_frame_of(const fabric_model *fabric, uint32_t frame)
{
    static const mad_frame none;
    const frame_pages *all = fabric->frames;
    size_t page = frame / PAGE_FRAMES;

    return page < all->count && all->pages[page] ? &all->pages[page][frame % PAGE_FRAMES] : &none;
}

node_naming frame_subject(const fabric_model *fabric, const mad_frame *frame)
{
    return frame->naming ? *(node_naming *)wmem_array_index(fabric->namings, frame->naming - 1)
                         : (node_naming){0};
}

int64_t frame_delay(const frame_log *log, const packet_info *pinfo, const mad_frame *response)
{
    /* The log has the frame once the first pass is past it. The GUI's Time Shift moves the frame's
     * own time, and not the request's in the log. */
    int64_t now = PINFO_FD_VISITED(pinfo) ? frame_log_time(log, pinfo->num) : frame_time(pinfo);

    return now - frame_log_time(log, response->partner);
}

uint32_t frame_response(const fabric_model *fabric, const mad_frame *request)
{
    return request->first_try ? mad_frame_of(fabric, request->first_try)->partner : 0;
}
