# SPDX-License-Identifier: GPL-2.0-only
"""The control socket refuses bad input, changes nothing for it, and goes on."""

import json

import pytest

NOT_AN_OBJECT = "a request is one JSON object on one line"


@pytest.mark.parametrize("line", [
    b"", b"counters", b"[]", b"7", b"null", b'{"cmd":"counters"', b'{"cmd":"counters"} x',
    b'{"cmd":"counters"}{}', b'{"cmd":"counters"}\0x', b'{"cmd":"\xff"}',
    pytest.param(b"[" * 4000, id="deep")])
def test_what_is_no_json_object(model, line):
    assert model.ask(line) == {"ok": False, "error": NOT_AN_OBJECT}


@pytest.mark.parametrize("cmd, arguments, complaint", [
    (None, {}, "'cmd' cannot be null"),
    ("counters\0x", {}, "'cmd' cannot be"),
    ("é" * 40, {}, "'cmd' cannot be"),
    ("counters", {"clear": True}, "unknown argument 'clear'"),
    ("violations", {"clear": 1}, "'clear' takes true or false"),
    ("set", {"atomics": "off", "mtt-va": "maybe"}, "'mtt-va' cannot be"),
    ("set", {"atomics": "off", "mode": "iwarp"}, "only the command line can set 'mode'"),
    ("fail-command", {"name": "NONE"}, "'name' cannot be"),
    ("fail-command", {"status": 0}, "'status' takes an integer from 1 to 255"),
    ("fail-command", {"nth": 1.0}, "'nth' takes an integer"),
    ("fail-command", {"count": -1}, "'count' takes an integer"),
    ("fail-command", {"count": 2**32}, "'count' takes an integer"),
    ("delay-command", {}, "'ms' is missing"),
    ("drop-command", {"execute": None}, "'execute' takes true or false"),
    ("lose-interrupt", {"vector": 32}, "from 0 to 31"),
    ("corrupt", {"entry": "cqe", "field": "cqn", "value": 0}, "'field' cannot be"),
    ("corrupt", {"entry": "cqe", "field": "owner", "value": 2}, "from 0 to 1"),
    ("corrupt", {"entry": "cqe", "field": "qpn", "value": 1, "xor": 1}, "argument 'value'"),
    ("event", {"type": "other", "queue": 1}, "no driver has set up"),
    ("packets", {"drop": 101}, "from 0 to 100"),
    ("packets", {"drop": "1"}, "from 0 to 100"),
    ("packets", {"drop": 60, "reorder": 41}, "more than 100"),
    ("link", {}, "'up' is missing"),
    ("die", {"how": "exit", "when": "now"}, "unknown argument 'when'"),
])
def test_a_bad_request_changes_nothing(model, cmd, arguments, complaint):
    settings = model.control("set")
    reply = model.ask(json.dumps({"cmd": cmd, **arguments}).encode())
    assert not reply["ok"] and complaint in reply["error"]
    assert (model.control("set"), model.control("faults")["faults"]) == (settings, [])


@pytest.mark.parametrize("end", [b"", b"\n"])
def test_an_overlong_line_costs_only_that_connection(model, end):
    client = model.connect("control")
    client.sendall(b" " * 4097 + end)
    assert "at most 4096 bytes" in json.loads(client.makefile().read())["error"]
    model.control("faults")


def test_requests_may_come_in_pieces_and_in_bunches(model):
    client = model.connect("control")
    client.sendall(b'{"cmd":"fail-command"}\n{"cmd":"fail-')
    model.control("faults")
    client.sendall(b'command"}\r\n')
    replies = client.makefile()
    assert [json.loads(replies.readline())["id"] for _ in range(2)] == [0, 1]


def test_one_client_too_many_is_told_so(model):
    clients = [model.connect("control") for _ in range(16)]
    assert "too many" in json.loads(clients[-1].makefile().read())["error"]


def test_one_fault_too_many_is_refused(model):
    for _ in range(64):
        model.control("fail-command")
    assert "64 faults" in model.ask(b'{"cmd":"fail-command"}')["error"]
    model.control("clear-faults")
    assert model.control("fail-command")["id"] == 0
