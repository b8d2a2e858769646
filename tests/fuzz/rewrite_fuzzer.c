/* A libFuzzer target for what `rdmadump -r --redact-keys` does with each frame that it reads.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "input.h"

#include "rdmadump/output.h"
#include "rdmadump/submit.h"

#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    static char *words[] = {"rdmadump", "-r", "-", "-w", "/dev/null", "--redact-keys", NULL};
    static struct options options;

    (void)argc;
    (void)argv;
    options_parse(sizeof words / sizeof *words - 1, words, &options);
    submit_configure(&options);
    if (!output_open(&options, getpid()))
        abort();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    static struct call call;
    piece pieces[MAX_PIECES];
    unsigned count = input_split(input, size, pieces);

    for (unsigned i = 0; i < count; i++) {
        size_t length;
        uint8_t *frame = piece_frame(&pieces[i], &length);

        if (call_from_frame(&call, frame, length)) {
            if (call.header->kind == RECORD_LOST)
                capture_copy_lost(output_main(), &call, i);
            else
                submit_recorded(&call, false, i);
        }
        free(frame);
    }
    return 0;
}
