/* The analysis of the open file, and the verdict on it, which is made when first asked for.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "verdict.h"

analysis file_analysis;

static verdict *latest;
static uint32_t frames_judged;

const verdict *file_verdict(void)
{
    if (latest && frames_judged == file_analysis.frames->frames)
        return latest;
    file_verdict_forget();
    latest = verdict_make(&file_analysis, wmem_allocator_new(WMEM_ALLOCATOR_BLOCK));
    frames_judged = file_analysis.frames->frames;
    return latest;
}

void file_verdict_forget(void)
{
    if (latest)
        wmem_destroy_allocator(latest->scope);
    latest = NULL;
}
