# shellcheck shell=sh
# Source this in the guest, for scripts that must work however slow it is.
# SPDX-License-Identifier: GPL-2.0-or-later

# Sleeps until a process has written the text to a file in $TMPDIR, and fails if the process ends
# first. A loop that looked for the text would take much of the CPU from that process.
await_text() { # TEXT FILE PID
    : >>"$2"
    tail --follow --bytes +1 --pid "$3" "$2" | grep -q "$1"
}

count_retries() {
    retries=0
    for counter in /sys/class/infiniband/*/ports/1/hw_counters/completer_retry_err; do
        read -r count <"$counter"
        retries=$((retries + count))
    done
}

# When QEMU is held up, ACK timeouts expire, and a healthy program earns a true warning about
# retransmissions. This runs the command again if the kernel says that it happened.
without_retries() { # COMMAND...
    count_retries
    for _ in 1 2 3 4 5; do
        earlier_retries=$retries
        "$@"
        count_retries
        [ $retries -ne $earlier_retries ] || break
    done
}
