# SPDX-License-Identifier: GPL-2.0-only
"""An iWARP peer that sends the frames that it is given, over plain TCP.

mpa_peer.py connect|listen ADDRESS PORT SEGMENT < frames

Each line of input is "HEX close|wait|trickle|hold". A frame gets a connection of its own, and a
line of output: in hex, what the other end said until it hung up or had sent a whole header.
"hold" leaves the connection open, and goes on without an answer.
SEGMENT is the most bytes that it puts into one, or 0.
"""

import socket
import sys
import time

HEADER = 20


def receive_header(connection):
    data = b""
    try:
        while len(data) < HEADER and (more := connection.recv(HEADER - len(data))):
            data += more
    except ConnectionError:
        pass
    return data


def send(connection, frame, ending):
    try:
        if ending == "trickle":
            for byte in frame:
                connection.send(bytes([byte]))
                time.sleep(0.01)
        else:
            connection.sendall(frame)
        if ending == "close":
            connection.shutdown(socket.SHUT_WR)
    except OSError:
        # The other end need not hear a bad frame out.
        pass


def new_socket(segment):
    made = socket.socket()
    made.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    made.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, segment)
    return made


def main(role, address, port, segment):
    address = (address, int(port))
    listener = new_socket(int(segment)) if role == "listen" else None
    if listener:
        listener.bind(address)
        listener.listen()
    held = []
    lines = sys.stdin.readlines()
    print("ready", flush=True)
    for line in lines:
        frame, _, ending = line.rstrip().rpartition(" ")
        with listener.accept()[0] if listener else new_socket(int(segment)) as connection:
            if not listener:
                connection.connect(address)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            answer = receive_header(connection) if listener else b""
            send(connection, bytes.fromhex(frame), ending)
            if ending == "hold":
                held.append(connection.dup())
                print(flush=True)
                continue
            if listener:
                while receive_header(connection):
                    pass
            print((answer or receive_header(connection)).hex(), flush=True)


main(*sys.argv[1:])
