/* The verdict on wire. Until it has checks, the topic is listed as not judged.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "checks/verdict.h"

void judge_wire(const analysis *known _U_, verdict *result _U_)
{
}
