# shellcheck shell=sh
# Source this in the guest, where a loop that starts programs to look for something takes much of
# the CPU from the program that it waits for.
# SPDX-License-Identifier: GPL-2.0-or-later

# Sleeps until a process has written the text to a file in $TMPDIR. It fails if the process ends first.
await_text() { # TEXT FILE PID
    : >>"$2"
    tail --follow --bytes +1 --pid "$3" "$2" | grep -q "$1"
}
