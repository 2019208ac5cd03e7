# SPDX-License-Identifier: GPL-2.0-only
"""What "scripts/lab run" promises when all goes well. One boot of two hosts serves most tests."""

import json
import os
import pty
import random
import select
import shutil
import subprocess
import termios
from types import SimpleNamespace

import pytest
from running import PATIENCE, Labs

from lab import paths

ODD = "a b,c:d'e\"$f=é"
WORDS = ["", " two  words ", "$HOME", "`id`", "'\"\\", "*", "--help", "new\nline", "é", "\udcff"]
INPUT = random.Random(1).randbytes(200_000)

PEER = """env > /mnt/share/peer-env; echo out; echo err >&2
rping -s -C 3 -a $HCA_ADDR >/dev/null 2>&1; echo last; exit 9"""

MAIN = """cd /mnt/share
cp peer-env peer-env-at-start
env > env; id -u > user; printf '%s\\0' "$@" > words; tr a-z A-Z < given > made
ibv_devinfo -d $HCA_DEV > device; ip -br address show $HCA_NETDEV > addresses
rping -c -vV -C 3 -a $HCA_PEER > pings 2>&1
touch /etc/written-by-a-guest
cat; echo complaint >&2; exit 42"""


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    share, pcap, logs = (folder / f"{ODD}.{kind}" for kind in ("share", "pcap", "logs"))
    share.mkdir()
    (share / "given").write_text("text")
    (folder / "input").write_bytes(INPUT)
    with Labs() as labs, open(folder / "input") as stdin:
        run = labs.start("run", "--device", "erdma-roce", "--share", share.name, "--pcap", pcap,
                         "--logs", logs, "--peer", "rxe", "--peer-cmd", PEER,
                         "--", "sh", "-c", MAIN, "sh", *WORDS, stdin=stdin, cwd=folder)
        return SimpleNamespace(status=run.finish(), stdout=run.stdout, stderr=run.stderr,
                               share=share, pcap=pcap, logs=logs)


def environment(file):
    return dict(line.partition("=")[::2] for line in file.read_text().splitlines())


def test_the_status_is_the_commands(ran):
    assert ran.status == 42, ran.stderr


def test_input_and_output_pass_unchanged(ran):
    assert ran.stdout == INPUT
    assert "complaint" in ran.stderr


def test_arguments_stay_text(ran):
    assert (ran.share / "words").read_bytes().split(b"\0")[:-1] == list(map(os.fsencode, WORDS))


def test_the_share_is_read_and_written(ran):
    assert (ran.share / "made").read_text() == "TEXT"


def test_a_guests_other_writes_are_lost(ran):
    assert not any("written-by-a-guest" in line for line in ran.stderr)
    assert not os.path.exists("/etc/written-by-a-guest")


def test_the_command_is_root_with_an_active_port(ran):
    assert (ran.share / "user").read_text() == "0\n"
    assert "PORT_ACTIVE" in (ran.share / "device").read_text()
    assert " 192.0.2.1/24 " in (ran.share / "addresses").read_text()


def test_both_hosts_know_their_device_and_addresses(ran):
    own, peer = environment(ran.share / "env"), environment(ran.share / "peer-env")
    assert (own["HCA_ADDR"], own["HCA_PEER"]) == ("192.0.2.1", "192.0.2.2")
    assert (peer["HCA_ADDR"], peer["HCA_PEER"]) == ("192.0.2.2", "192.0.2.1")
    assert (peer["HCA_DEV"], peer["HCA_NETDEV"]) == ("rxe0", "eth0")
    assert own["HCA_DEV"].startswith("erdma")


def test_the_peer_starts_first_and_is_heard_to_its_end(ran):
    assert "HCA_DEV" in environment(ran.share / "peer-env-at-start")
    assert (ran.share / "pings").read_text().count("ping data: ") == 3
    assert sorted(ran.stderr) == ["complaint", "lab: the peer's command ended with status 9",
                                  "peer: err", "peer: last", "peer: out"]


def test_the_capture_holds_both_directions(ran):
    senders = subprocess.check_output(
        ["tshark", "-r", ran.pcap, "-Y", "infiniband.bth", "-T", "fields", "-e", "ip.src"],
        text=True)
    assert set(senders.split()) == {"192.0.2.1", "192.0.2.2"}


def test_the_logs_are_kept(ran):
    trace = (ran.logs / "host1-trace.jsonl").read_text().splitlines()
    assert "CREATE_QP" in {json.loads(line)["name"] for line in trace}
    assert "Linux version" in (ran.logs / "host2-kernel.log").read_text()


def read_until(terminal, text):
    seen = b""
    while text not in seen:
        assert select.select([terminal], [], [], PATIENCE)[0], seen
        seen += os.read(terminal, 4096)
    return seen


def test_the_shell_has_a_terminal_even_in_a_checkout_with_an_odd_path(labs, tmp_path):
    checkout = tmp_path / ODD
    for part in ("scripts", "tools/lab"):
        shutil.copytree(paths.SOURCE / part, checkout / part)
    ours, theirs = pty.openpty()
    labs.callback(os.close, ours)
    termios.tcsetwinsize(theirs, (33, 99))
    before = termios.tcgetattr(ours)
    run = labs.start("shell", "--device", "rxe", script=checkout / "scripts/lab",
                     env={"HCA_LAB_CHECKOUT": str(checkout)}, stdin=theirs, stdout=theirs)
    os.close(theirs)
    read_until(ours, b"root@host1")
    os.write(ours, b"stty size; ls %s/*/scripts/lab; sh -c 'echo $((6 * 7))s; exec sleep inf'\n"
             % bytes(tmp_path))
    assert b"33 99\r\n" in (seen := read_until(ours, b"42s")) and b"No such file" not in seen
    os.write(ours, b"\x03")
    read_until(ours, b"root@host1")
    os.write(ours, b"exit 7\n")
    assert run.finish() == 7
    assert termios.tcgetattr(ours) == before


def test_exec_passes_on_output_and_status(labs):
    run = labs.start("exec", "--", "sh", "-c", 'echo "$1"; exit 5', "sh", ODD)
    assert (run.finish(), run.stdout) == (5, f"{ODD}\n".encode())


@pytest.mark.parametrize("device", [
    "erdma-iwarp", pytest.param("erdma-roce", marks=pytest.mark.long)])
def test_the_demo_shows_verified_traffic(labs, device):
    run = labs.start("demo", "--device", device)
    assert run.finish() == 0, run.stderr
    output = run.stdout.decode()
    for part in ("PORT_ACTIVE", "rping verified all 5 pings", "RDMA_Write BW Test"):
        assert part in output
    capture = output.splitlines()[-1].removeprefix("The packet capture is in ")
    assert os.path.getsize(capture) > 1000 * 4096
