/* Prints the table of kinds with tabs between its columns, for the manual's reference.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "checks/kinds.h"

#include <stdio.h>

int main(void)
{
    for (finding_topic topic = 0; topic < TOPIC_COUNT; topic++) {
        for (const kind_row *row = finding_kinds; row < finding_kinds + FINDING_KINDS; row++) {
            if (row->topic == topic)
                printf("%s\t%s\t%s\t%s\t%s\t%s\n", finding_topics[topic].name, row->name,
                       severity_name(row->severity), row->summary, row->rule,
                       row->advice ? row->advice : "");
        }
    }
    return 0;
}
