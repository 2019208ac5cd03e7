# SPDX-License-Identifier: GPL-2.0-only
"""The command line, and what a host may be made of."""

from pathlib import Path

import pytest

from lab import options, qemu
from lab.errors import LabError, UsageError
from lab.spec import HostSpec


def hosts(*words):
    return options.hosts(options.parse(["run", *words, "--", "true"]))


def test_the_default_is_one_host_with_the_first_of_each_axis():
    [host] = hosts()
    assert (host.device, host.driver, host.kernel, host.rdma_core) == (
        "erdma-iwarp", "ours", "latest", "56")


def test_a_peer_command_alone_boots_a_twin():
    first, second = hosts("--device=erdma-roce", "--driver=in-tree", "--peer-cmd=")
    assert first == second and second.driver == "in-tree"


@pytest.mark.parametrize("peer, expected", [
    ("rxe", ("rxe", "ours")), ("erdma-roce:in-tree", ("erdma-roce", "in-tree"))])
def test_a_peer_has_its_own_device_and_driver(peer, expected):
    first, second = hosts("--device=erdma-roce", "--kernel=6.12", "--peer", peer)
    assert (first.driver, second.kernel) == ("ours", "6.12")
    assert (second.device, second.driver) == expected


@pytest.mark.parametrize("words, expected", [
    (["--device=e810-iwarp"], 1), (["--device=x722"], 2), (["--device=x722", "--cpus=3"], 3),
    (["--device=e810-iwarp", "--second=x722"], 2)])
def test_i40e_gets_its_second_cpu(words, expected):
    assert [host.cpu_count for host in hosts(*words)] == [expected]


@pytest.mark.parametrize("cpuinfo, expected", [
    ("cpu MHz\t\t: 800.000\nbogomips\t: 5192.19\n", ["tsc_early_khz=2596095"]), ("", [])])
def test_a_guest_is_told_the_rate_of_its_clock(cpuinfo, expected):
    assert qemu.clock_arguments(cpuinfo) == expected


def test_with_a_second_adapter_the_peers_command_boots_no_twin():
    [host] = hosts("--device=x722", "--second=e810-iwarp", "--peer-cmd=true")
    assert [device.parent for device in host.adapters] == ["i40e", "ice"]


def test_the_command_keeps_words_that_look_like_options():
    words = ["grep", "--device", "--", "", "a b"]
    assert options.parse(["run", "--", *words]).command == words


@pytest.mark.parametrize("argv, complaint", [
    (["run", "--device=mlx5", "--", "true"], "unknown device 'mlx5'; choose from erdma-iwarp"),
    (["run", "--kernel=5.4", "--", "true"], "unknown kernel"),
    (["run", "--peer=rxe:", "--", "true"], "unknown driver"),
    (["run", "--driver=none", "--", "true"], "unknown driver"),
    (["run", "--timeout=nan", "--", "true"], "must be at least 1"),
    (["run", "--memory=1", "--", "true"], "must be from 256"),
    (["run", "--cpus=two", "--", "true"], "--cpus"),
    (["run", "--dev=rxe", "--", "true"], "unrecognized"),
    (["run", "--second=x722", "--", "true"], "cannot share a host"),
    (["run", "--device=e810-roce", "--second=e810-iwarp", "--", "true"], "cannot share a host"),
    (["run", "--device=x722", "--second=e810-roce", "--peer=siw", "--", "true"], "not both"),
    (["shell", "--device=x722", "--second=e810-roce", "--kernel=debug"], "no routing rules"),
    (["run", "--"], "no command given"),
    (["exec"], "no command given"),
    (["install", "bash-"], "not the name of a Debian package"),
    (["install", "?essential"], "not the name of a Debian package"),
    (["install", "--", "-oDebug=1"], "not the name of a Debian package"),
    ([], "COMMAND"),
])
def test_a_wrong_command_line_is_refused(argv, complaint):
    with pytest.raises(UsageError) as refusal:
        options.parse(argv)
    assert complaint in str(refusal.value)


@pytest.mark.parametrize("fields", [
    {"device": "x"}, {"driver": "x"}, {"more_kernels": ("x",)}, {"rdma_core": "x"},
    {"kernel": "debug", "disk": Path("disk")}])
def test_an_impossible_host_is_refused(fields):
    with pytest.raises(LabError):
        HostSpec(**fields)
