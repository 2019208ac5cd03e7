# SPDX-License-Identifier: GPL-2.0-only
"""rdma_cm on both transports, and what is particular to each."""

import errno

import pytest
import stock
from puppet import FLUSHED, Cm, Puppet, State, both, connect, exchange, pair
from watching import becomes, census, rdma

WITH_ITSELF = pytest.mark.rig(peer="ours", needs="cm")
WITH_IN_TREE = pytest.mark.rig(peer="in-tree", needs="cm")
IWARP = pytest.mark.rig(peer="ours", only="iwarp")
ROLES = pytest.mark.parametrize("role", ["client", "server"])


def puppets(rig, role="client"):
    """The client and the server, with the host in the given role."""
    own, other = both(rig)
    return (own, other) if role == "client" else (other, own)


def private_data(rig, seed, roce_limit):
    """As much as the transport takes. RoCE pads shorter data."""
    length = 255 - excess(rig, rig.peer) if "iwarp" in rig.adapter.features else roce_limit
    return bytes((seed + 3 * i) % 256 for i in range(length))


def excess(rig, host):
    return rig.adapter.in_tree_private_excess if host.driver == "in-tree" else 0


def assert_arrived(rig, process, data, sent):
    assert (data[:len(sent)], len(data)) == (sent, len(sent) + excess(rig, process.host))


@WITH_ITSELF
@WITH_IN_TREE
@ROLES
def test_private_data(rig, role):
    client, server = puppets(rig, role)
    question, answer = private_data(rig, 1, 56), private_data(rig, 2, 196)
    active = client.dial(server.host.addr, server.listener(), question)
    request = server.next_cm(Cm.CONNECT_REQUEST)
    assert_arrived(rig, server, request.data, question)
    passive = server.end(request.id)
    server.accept(passive.id, 0, *answer)
    assert_arrived(rig, client, client.next_cm(Cm.ESTABLISHED).data, answer)
    server.next_cm(Cm.ESTABLISHED)
    exchange(active, passive)
    exchange(passive, active)


@WITH_ITSELF
@pytest.mark.rig(peer="in-tree", needs="cm", long=True)
@ROLES
def test_reject(rig, role):
    client, server = puppets(rig, role)
    port, reason = server.listener(), private_data(rig, 3, 148)
    for _ in range(2):
        client.dial(server.host.addr, port)
        server.reject(server.next_cm(Cm.CONNECT_REQUEST).id, 0, *reason)
        assert_arrived(rig, client, client.next_cm(Cm.REJECTED).data, reason)


@WITH_ITSELF
def test_nobody_listens(rig):
    client = Puppet(rig.host)
    client.dial(rig.peer.addr, next(stock.PORTS))
    client.next_cm(Cm.REJECTED)


@WITH_ITSELF
@WITH_IN_TREE
@ROLES
def test_disconnect(rig, role):
    """The active end leaves. Both hear of it, and get their receives back."""
    active, passive = connect(*puppets(rig, role))
    for end in active, passive:
        end.receive(end.puppet.region(), wr_id=5)
    active.puppet.disconnect(active.id)
    passive.puppet.next_cm(Cm.DISCONNECTED)
    if "iwarp" not in rig.adapter.features:
        passive.puppet.disconnect(passive.id)
    active.puppet.next_cm(Cm.DISCONNECTED)
    for end in active, passive:
        assert end.completion()[:2] == (5, FLUSHED)


@WITH_ITSELF
def test_peer_process_dies(rig):
    own, other = pair(rig)
    other.puppet.job.kill()
    own.puppet.next_cm(Cm.DISCONNECTED)


@WITH_ITSELF
def test_many_connections_to_a_wildcard_listener(rig):
    client, server = puppets(rig, "server")
    port = server.listener("0.0.0.0")
    actives = [client.end(client.route(rig.host.addr, port)) for _ in range(12)]
    for number, active in enumerate(actives):
        client.connect(active.id, 0, number)
    requests = [server.next_cm(Cm.CONNECT_REQUEST) for _ in actives]
    passives = {request.data[0]: server.end(request.id) for request in requests}
    for passive in passives.values():
        server.accept(passive.id)
        client.next_cm(Cm.ESTABLISHED)
        server.next_cm(Cm.ESTABLISHED)
    for number, active in enumerate(actives):
        exchange(active, passives[number], 100 + number)


@IWARP
def test_unanswered_request_times_out(rig):
    client, server = puppets(rig)
    client.dial(rig.peer.addr, server.listener())
    server.next_cm(Cm.CONNECT_REQUEST)
    assert client.next_cm(Cm.UNREACHABLE).status == errno.ETIMEDOUT


@pytest.mark.rig(peer="ours", only="iwarp", long=True)
def test_silent_peer_times_out(rig):
    client = Puppet(rig.host)
    active = client.end(client.route(rig.peer.addr, next(stock.PORTS)))
    rig.peer.model.command("link", up=False)
    client.connect(active.id)
    assert client.next_cm(Cm.UNREACHABLE).status == errno.ETIMEDOUT


@IWARP
@pytest.mark.parametrize("qp", ["connected", "missing"])
def test_accept_with_an_unusable_qp(rig, qp):
    """The call fails, and leaves the QP's own connection alone."""
    client, server = puppets(rig, "server")
    active, passive = connect(client, server)
    client.dial(rig.host.addr, server.listener())
    request = server.next_cm(Cm.CONNECT_REQUEST)
    with pytest.raises(OSError):
        server.accept(request.id, passive.qpn if qp == "connected" else 0xffff)
    server.destroy_id(request.id)
    client.next_cm(Cm.REJECTED)
    exchange(active, passive)


@IWARP
def test_connect_with_a_connected_qp(rig):
    client, server = puppets(rig)
    active, passive = connect(client, server)
    second = client.route(rig.peer.addr, server.listener())
    with pytest.raises(OSError):
        client.connect(second, active.qpn)
    client.destroy_id(second)
    exchange(active, passive)


@pytest.mark.rig(peer="ours", only="iwarp", long=True)
def test_killed_while_connecting(rig):
    """The core makes the exit wait for the connections' time-outs."""
    client, server = puppets(rig)
    port, idle = server.listener(), census(rig.host)["qps"]
    for active in [client.end(client.route(rig.peer.addr, port)) for _ in range(4)]:
        client.connect(active.id)
    client.job.kill()
    becomes(lambda: census(rig.host)["qps"], idle)
    exchange(*pair(rig))


@pytest.mark.rig(only="iwarp")
def test_iwarp_refuses_connecting_by_modify_qp(rig):
    """Software that is written for RoCE tries this, and must be able to give up."""
    process = Puppet(rig.host)
    end = process.end()
    process.modify_qp(end.qp, State.INIT)
    with pytest.raises(OSError) as refusal:
        process.modify_qp(end.qp, State.RTR, end.qpn, 0, f"::ffff:{rig.host.addr}")
        process.modify_qp(end.qp, State.RTS)
    assert refusal.value.errno == errno.EINVAL
    process.destroy_qp(end.qp)
    process.destroy_cq(end.cq)
    assert process.pinned_kib() == 0


@pytest.mark.rig(only="roce")
def test_gids_follow_addresses(rig):
    def listed():
        found = set(stock.gids(rig.host))
        # A device without a table is given an address with each QP.
        has_table = "gid-table" in rig.adapter.features
        return found, census(rig.host)["gids"] if has_table else len(found)

    addresses, count = listed()
    assert {rig.host.addr, rig.host.addr6} <= addresses and count == len(addresses)
    change = "ip address {0} 192.0.2.77/24 dev $HCA_NETDEV; " \
             "ip address {0} 2001:db8::77/64 dev $HCA_NETDEV"
    rig.host.run(change.format("add"))
    becomes(listed, (addresses | {"192.0.2.77", "2001:db8::77"}, count + 2))
    rig.host.run(change.format("del"))
    becomes(listed, (addresses, count))


@pytest.mark.rig(only="roce", needs="cm")
def test_qp1_belongs_to_the_core(rig):
    qp1, = [qp for qp in rdma(rig.host, "resource show qp") if qp["type"] == "GSI"]
    assert (qp1["lqpn"], qp1["state"], qp1["comm"]) == (1, "RTS", "ib_core")


@pytest.mark.rig(peer="ours", only="roce")
def test_qp_states(rig):
    ends = [process.end() for process in both(rig)]
    for _ in range(2):
        for end, other in ends, reversed(ends):
            host = end.puppet.host
            path = other.qpn, stock.gids(host)[host.addr], f"::ffff:{other.puppet.host.addr}"
            for state in State.RESET, State.INIT, State.RTR, State.RTS:
                end.puppet.modify_qp(end.qp, state, *path)
                assert end.state() == state
    exchange(*ends)
