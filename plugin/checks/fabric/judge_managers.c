/* The verdict on subnet managers.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fabric_findings.h"

void judge_managers(const analysis *known, verdict *result)
{
    verdict_take_standing(known, result, TOPIC_MANAGERS);
}
