/* What the records of rdmadump -p and --all tell the rest of the plugin.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_KERNEL_SUMMARY_H
#define RDMASHARK_KERNEL_SUMMARY_H

#include "abi/record.h"
#include "dissect/uverbs/call_summary.h"

typedef struct {
    field_value opcode, op_mod, status, syndrome;
    const char *opcode_name, *status_name; /* NULL when not known */
} firmware_failure;

/* One record. Its texts last while the frame is dissected. */
typedef struct {
    enum record_kind kind;
    const char *host, *device;
    const char *owner; /* the module whose QP it is */
    const char *error; /* "EINVAL"; NULL after success */

    const char **missing; /* what the kernel did not let rdmadump record; ends with NULL */
    /* A change of a QP, as modify_qp would tell it, with its number, its type and its port. */
    verbs_call change;
    field_value sgid;
    firmware_failure firmware;
} kernel_record;

#endif
