#!/bin/sh
# Runs under tests/labs/mlx5/run, in the folder $1. Leaves NAME.pcap, NAME.err and NAME.status.
# SPDX-License-Identifier: GPL-2.0-or-later
cd "$1" || exit
record() { # NAME [OPTION]... -- COMMAND...
    name=$1
    shift
    rdmadump -w "$name.pcap" "$@" >"$name.out" 2>"$name.err"
    echo $? >"$name.status"
}
adapter=$SYSFS_PATH/class/infiniband/mlx5_0
put() {
    mkdir -p "$(dirname "$adapter/$1")"
    echo "$2" >"$adapter/$1"
}

# As the kernel words these for a ConnectX in a slot that is too narrow.
put fw_ver 28.39.1002
put board_id MT_0000000838
put device/current_link_width 4
put device/max_link_width 16
put device/current_link_speed '16.0 GT/s PCIe'
put device/max_link_speed '32.0 GT/s PCIe'
put device/numa_node -1
put ports/1/rate '400 Gb/sec (4X NDR)'
put ports/1/pkeys/0 0xffff
put ports/1/pkeys/1 0x8000
put ports/1/pkeys/2 0x0012
put ports/1/counters/symbol_error 3
put ports/1/counters/port_xmit_wait 'N/A (no PMA)'
put ports/1/hw_counters/lifespan 12
put ports/1/hw_counters/out_of_buffer 18446744073709551615

record snapshot --snapshot
mlx5-probe >probe.txt
record counters -- sh -c "echo 10 >$adapter/ports/1/counters/symbol_error"
for way in plain extended; do
    record "$way-crash" -k --data-path -- planted "$way" crash 1000 8
done
(ulimit -f 400 && record full-disk -k --data-path -- planted plain fail 1000 8)
record address -- planted plain address 1
record bad-address -- planted plain address 7
record healthy --data-path -- planted extended post 1000
rdmadump -w - -- planted plain fail 1000 8 2>reader-left.err | head -c 100 >/dev/null

cp "$(command -v planted)" stripped
strip --strip-debug stripped
record symbols -- ./stripped plain fail 1 1
strip stripped
record stripped -- ./stripped plain fail 1 1
