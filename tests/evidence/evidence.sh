#!/bin/sh
# Runs in the guest. Leaves NAME.pcap, what the command printed in NAME.out, and its status.
# SPDX-License-Identifier: GPL-2.0-or-later
record() { # NAME [OPTION]... -- COMMAND...
    name=$1
    shift
    rdmadump -w "$name.pcap" "$@" >"$name.out" 2>"$name.err"
    echo "exit $?" >>"$name.out"
}
counters() {
    (cd /sys/class/infiniband/rxe0/ports/1/hw_counters && grep . ./*)
}

for way in plain extended; do
    record "$way-bad-key" -- failing "$way" bad-key
    record "$way-bad-key-dlvsym" -- failing-dlvsym "$way" bad-key
    record "$way-bad-key-data" --data-path -- failing "$way" bad-key
    record "$way-flushes" -- failing "$way" flushes
done
record redacted --data-path --redact-keys -- failing plain bad-key
record unwatched --no-completions --no-callers --no-host-state -- failing plain bad-key
record only-named -e reg_mr -- failing plain bad-key
record failures -Z -- failing plain bad-key
record stacks -k -- failing plain healthy
record short-receive --data-path -- failing plain short-receive
record long-inline -- failing extended long-inline
for case in healthy full-queue many-sges no-grh; do
    record "$case" -- failing plain "$case"
done
counters >counters-before.txt
record no-answer -- failing plain no-answer
counters >counters-after.txt
record ranks -- sh -c 'RANK=4 failing plain healthy; ulimit -l 2048
    OMPI_COMM_WORLD_RANK=5 SLURM_PROCID=1 failing plain killed; exit 7'
ibv_devinfo -v >devinfo.txt
uname -r >kernel.txt

# A job that is already running, seen by a user without privileges.
mkfifo "$TMPDIR/hold" "$TMPDIR/told"
failing plain waits <"$TMPDIR/hold" >"$TMPDIR/told" &
exec 3>"$TMPDIR/hold"
cat "$TMPDIR/told" >waits.out
setpriv --reuid 1000 --regid 1000 --clear-groups rdmadump --snapshot -w - >snapshot.pcap
rdma -j resource show qp >qps.json
exec 3>&-
wait

rping -s -a 192.0.2.1 -p 7174 >/dev/null 2>&1 &
server=$!
until rdma resource show cm_id | grep -q LISTEN; do sleep 0.1; done
rping -c -a 192.0.2.1 -p 7174 >/dev/null 2>&1 &
client=$!
until [ "$(rdma resource show qp | grep -c 'RTS.*rping')" = 2 ]; do sleep 0.1; done
kill -STOP $server $client
record snapshot-cm --snapshot
kill -KILL $server $client
wait

# A container that was not given the device nodes.
unshare -m sh -c 'mount -t tmpfs tmpfs /dev/infiniband &&
    rdmadump -w no-nodes.pcap -- failing plain healthy' 2>no-nodes.err

record port-goes-down -- sh -c 'failing plain healthy && ip link set dummy0 down &&
    until grep -q DOWN /sys/class/infiniband/rxe0/ports/1/state; do sleep 0.1; done'
record port-is-down -- ibv_devinfo
