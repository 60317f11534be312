"""Stands in for `java -jar kgsGtp.jar FILE`. A test, reached over loopback, tells it what to send and to log."""

import json
import os
import queue
import socket
import sys
import threading
from pathlib import Path


def read_replies(replies):
    reply = ""
    for line in sys.stdin:
        reply += line
        if reply.endswith("\n\n"):
            replies.put(reply)
            reply = ""
    replies.join()
    os._exit(0)  # As the real one logs out when the engine's output ends.


def main():
    properties, replies = Path(sys.argv[3]), queue.Queue()
    link = socket.create_connection(("127.0.0.1", int(os.environ["STAND_IN_PORT"]))).makefile("rw")
    seen = {
        "arguments": sys.argv[1:],
        "environment": dict(os.environ),
        "properties": properties.read_text("latin-1"),
        "permissions": properties.stat().st_mode & 0o777,
    }
    print(json.dumps(seen), file=link, flush=True)
    threading.Thread(target=read_replies, args=[replies], daemon=True).start()
    for verb, text in map(json.loads, link):
        if verb == "exit":
            os._exit(text)
        print(text, file=sys.stderr if verb == "log" else sys.stdout, flush=True)
        if verb == "ask":
            print(json.dumps(replies.get()), file=link, flush=True)
            replies.task_done()
    os._exit(3)


main()
