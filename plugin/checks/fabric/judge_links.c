/* The verdict on nodes and links.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fabric_findings.h"

void judge_links(const analysis *known, verdict *result)
{
    verdict_take_standing(known, result, TOPIC_LINKS);
}
