/* Keeps the time of each frame of RDMA, in pages so that other traffic costs nothing.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "frame_log.h"

#define FRAMES_IN_PAGE 512

frame_log *frame_log_new(wmem_allocator_t *scope)
{
    frame_log *log = wmem_new(scope, frame_log);

    *log = (frame_log){scope, .time_pages = g_ptr_array_new(),
                       .losses = wmem_array_new(scope, sizeof(record_loss))};
    return log;
}

void frame_log_free(frame_log *log)
{
    g_ptr_array_unref(log->time_pages);
}

void frame_log_note(frame_log *log, const packet_info *pinfo)
{
    GPtrArray *pages = log->time_pages;
    unsigned page = pinfo->num / FRAMES_IN_PAGE;

    if (page >= pages->len)
        g_ptr_array_set_size(pages, (int)page + 1);
    if (!pages->pdata[page])
        pages->pdata[page] = wmem_alloc0_array(log->scope, int64_t, FRAMES_IN_PAGE);
    ((int64_t *)pages->pdata[page])[pinfo->num % FRAMES_IN_PAGE] = frame_time(pinfo);
    log->frames += pinfo->num != log->last_frame;
    log->last_frame = pinfo->num;
}

void frame_log_note_loss(frame_log *log, uint32_t frame, uint64_t records, const char *host)
{
    record_loss loss = {frame, records, wmem_strdup(log->scope, host)};

    wmem_array_append_one(log->losses, loss);
}

void frame_log_note_cut(frame_log *log, uint32_t frame)
{
    if (!log->cut_frames++)
        log->first_cut = frame;
}

int64_t frame_log_time(const frame_log *log, uint32_t frame)
{
    unsigned page = frame / FRAMES_IN_PAGE;
    const int64_t *times = page < log->time_pages->len ? log->time_pages->pdata[page] : NULL;

    return times ? times[frame % FRAMES_IN_PAGE] : 0;
}

uint64_t frame_log_lost_records(const frame_log *log)
{
    const record_loss *losses = wmem_array_get_raw(log->losses);
    uint64_t total = 0;

    for (unsigned i = 0; i < wmem_array_get_count(log->losses); i++)
        total += losses[i].records;
    return total;
}
