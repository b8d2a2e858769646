#!/bin/sh
# Runs in the soft-RoCE guest for test_recorder_attached.py, and leaves its results in the current
# folder.
# SPDX-License-Identifier: GPL-2.0-or-later
set -eu
programs=/run/build/tests/recorder
lab=/run/project/tests/labs
# shellcheck source=../labs/guest/timing.sh
. "$lab/guest/timing.sh"
results=$PWD
cd "$TMPDIR"
trap 'cp ./*.pcap ./*.err ./*.out "$results"; chmod a+r "$results"/*' EXIT

await() {
    tries=0
    until eval "$1"; do
        [ $((tries += 1)) -lt 600 ]
        sleep 0.2
    done
}

attach() { # NAME OPTION...
    name=$1
    shift
    rdmadump -w "$name.pcap" "$@" 2>"$name.err" &
    recorder=$!
    await_text Ctrl-C "$name.err" "$recorder"
}

detach() {
    kill "$recorder"
    wait "$recorder"
}

refused() { # NAME COMMAND...
    name=$1
    shift
    "$@" -w "$name.pcap" 2>"$name.err" || echo $? >"$name.out"
}

bad_input() {
    refused unprivileged setpriv --reuid=65534 rdmadump --all
    refused no-process rdmadump -p 99999
    refused in-container unshare --pid --fork --mount-proc rdmadump -p 1
    refused no-btf unshare --mount sh -c 'mount -t tmpfs none /sys/kernel/btf; exec "$@"' sh rdmadump --all
}

# The recorder stands still while a process makes more calls than its buffer holds.
running_process() {
    mkfifo go flooded
    ln -s /run/build/mistakes no_grh
    sh -c "(read -r _ <go; exec $programs/caller verbs-library 60000) & wait
        echo >flooded; read -r _ <go; ./no_grh" >/dev/null &
    job=$!
    # This copy asks for a hook that no kernel has.
    mkdir lacking
    ln -s /run/build/rdmadump-* lacking
    LC_ALL=C sed 's|fexit/ucma_write|fexit/ucma_wrote|g' /run/build/rdmadump >lacking/rdmadump
    chmod +x lacking/rdmadump
    PATH=$PWD/lacking:$PATH attach running -p $job
    ibv_devinfo >/dev/null
    kill -STOP "$recorder"
    echo >go
    read -r _ <flooded
    kill -CONT "$recorder"
    await "[ \$(stat -c %s running.pcap) -gt 4000000 ]"
    echo >go
    wait "$recorder"
    rdmadump -q -w few-calls.pcap -- "$programs/caller" verbs-library 1 >/dev/null
}

# Each probe holds its module, which nothing else here does.
live_then_killed() {
    mkfifo pipe
    rdmadump --capture --extcap-interface rdmadump-host --fifo pipe 2>live.err &
    recorder=$!
    cat pipe >live.pcap &
    await_text rdmakern live.pcap "$recorder"
    ibv_devinfo >/dev/null
    await_text ibv_devinfo live.pcap "$recorder"
    cat /sys/module/ib_umad/refcnt >during.out
    kill -KILL "$recorder"
    await 'grep -qx 0 /sys/module/ib_umad/refcnt'
    cat /sys/module/ib_umad/refcnt >after.out
}

# One run, recorded both ways.
both_ways() {
    mkdir dynamic static
    for mistake in memlock read_only many_sge skip_init no_grh pd_busy cq_overrun no_listener; do
        ln -s /run/build/mistakes "dynamic/$mistake"
        ln -s "$programs/static-mistakes" "static/$mistake"
    done
    ln -s /run/build/mistakes missing_attr
    ln -s /run/build/mistakes big_cq
    chmod 666 /dev/infiniband/*
    container=/sys/fs/cgroup/docker-$(printf '%064x' 0xc0ffee).scope
    mount -t cgroup2 none /sys/fs/cgroup
    mkdir -p "$container/init"

    attach both --all
    # shellcheck disable=SC2016 # expanded by the inner shell
    setpriv --reuid=65534 rdmadump -q -w preloaded.pcap -- sh -c 'for program in dynamic/*; do $program; done
        for scenario in bad-pointers own-mad cold-pages; do $0 $scenario; done' "$programs/caller" >/dev/null
    sh -c 'echo $$' >last-preloaded.out
    for program in static/*; do setpriv --reuid=65534 "$program" >/dev/null; done
    sh -c "echo \$\$ >$container/init/cgroup.procs; echo \$\$ >contained.out
        exec unshare --ipc --mount --uts ./missing_attr" >/dev/null
    unshare --pid --fork --ipc ./big_cq >/dev/null
    detach
}

nvme_connect() { # PORT
    echo "transport=rdma,traddr=$B,host_traddr=$A,trsvcid=$1,nqn=disk,nr_io_queues=1" >/dev/nvme-fabrics
}

kernels_own() {
    # shellcheck source=../labs/wire/up.sh
    . "$lab/wire/up.sh"
    modprobe --all nvmet-rdma nvme-rdma mlx5_core
    mount -t configfs none /sys/kernel/config
    target=/sys/kernel/config/nvmet
    mkdir $target/subsystems/disk $target/ports/1
    echo 1 >$target/subsystems/disk/attr_allow_any_host
    for setting in trtype=rdma adrfam=ipv4 "traddr=$B" trsvcid=4420; do
        echo "${setting#*=}" >"$target/ports/1/addr_${setting%=*}"
    done
    ln -s $target/subsystems/disk $target/ports/1/subsystems

    tcpdump -Z root --immediate-mode -Ui a0 -w wire.pcap \
        '(udp port 4791 and udp[8] = 0x64) or udp dst port 9' 2>tcpdump.err &
    sniffer=$!
    await_text listening tcpdump.err $sniffer
    attach kernel --all
    nvme_connect 4420
    rdma resource show qp >qps.out
    echo 1 >/sys/class/nvme/nvme0/delete_controller
    timeout 120 rping -s -a "$B" -C 1 >/dev/null 2>&1 &
    await 'rdma resource show cm_id | grep -q "LISTEN.*:7174"'
    timeout 120 rping -c -a "$B" -I "$A" -C 1 >/dev/null 2>&1 || true
    wait $! || true
    nvme_connect 4421 2>/dev/null || true
    await '! rdma resource show qp | grep -q "type RC"'
    sleep 1
    detach
    mark_wire 'the end'
    await_text 'the end' wire.pcap $sniffer
    kill $sniffer
    wait $sniffer
}

modprobe rdma_ucm
modprobe --remove ib_umad 2>/dev/null || true
bad_input
running_process
modprobe ib_umad
live_then_killed
both_ways
kernels_own
