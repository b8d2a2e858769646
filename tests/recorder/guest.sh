#!/bin/sh
# Runs in the soft-RoCE guest for test_recorder_real.py, and leaves its results in the current folder.
# SPDX-License-Identifier: GPL-2.0-or-later
set -eu
caller=$(dirname "$(command -v rdmadump)")/tests/recorder/caller

"$caller" bad-pointers >bad.bare
rdmadump -w bad.pcap -- "$caller" bad-pointers >bad.recorded

ibv_devinfo -v >devinfo.bare
rdmadump -w devinfo.pcap -- strace -o devinfo.strace -e trace=ioctl ibv_devinfo -v >devinfo.recorded

rdmadump -w dlopen.pcap -- "$caller" verbs-library 5

pingpong='ibv_rc_pingpong -g 1 -n 4 & until ibv_rc_pingpong -g 1 -n 4 127.0.0.1; do sleep 1; done; wait'
rdmadump -w control.pcap -- sh -c "$pingpong"
rdmadump -w data.pcap --data-path -- sh -c "$pingpong"

# An ordinary user, over the locked-memory limit.
prlimit --memlock=65536 setpriv --reuid=65534 --regid=65534 --clear-groups \
    rdmadump -w - -- ibv_rc_pingpong -g 1 -s 1000000 >memlock.pcap || true

mkdir "$TMPDIR/small"
mount -t tmpfs -o size=64k none "$TMPDIR/small"
rdmadump -w "$TMPDIR/small/full.pcap" -- ibv_devinfo -v >/dev/null 2>full.stderr
cp "$TMPDIR/small/full.pcap" .

rdmadump -w events.pcap -- ibv_asyncwatch >events.out &
until grep -q 'async event FD' events.out; do sleep 0.2; done
ip link set dummy0 down
until grep -q IBV_EVENT_PORT_ERR events.out; do sleep 0.2; done
kill $!
wait
chmod a+r ./*
