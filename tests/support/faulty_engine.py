"""A GTP engine that plays the first free point, logs its commands, and misbehaves on request.

Arguments: LOG FAULT. The fault strikes on every second `genmove` in the log, so a restarted engine answers.
"""

import sys
import time
from pathlib import Path

log, fault = Path(sys.argv[1]), sys.argv[2]
size, taken = 19, []
print("A banner that is no reply\n", flush=True)
for line in sys.stdin:
    with log.open("a") as file:
        file.write(line)
    command, *words = line.split()
    reply = ""
    if fault == "slow_start" and command in ("list_commands", "genmove"):
        # The first engine thinks until a second is being started, and that one is not ready until the first has quit.
        first = command == "genmove" or log.read_text().count("list_commands") == 1
        awaited, times = ("list_commands", 1 + (command == "genmove")) if first else ("quit", 1)
        while log.read_text().count(awaited) < times:
            time.sleep(0.01)
    if command == "list_commands":
        reply = "time_settings\ntime_left\nkgs-rules\nset_free_handicap"
    elif command == "boardsize":
        size, taken = int(words[0]), []
    elif command in ("play", "set_free_handicap"):
        taken += words
    elif command == "genmove":
        free = [f"{col}{row}" for row in range(1, size + 1) for col in "ABCDEFGHJ"[:size] if f"{col}{row}" not in taken]
        reply = free[0]
        if log.read_text().count("genmove") % 2 == 0:
            if fault == "crash":
                sys.exit("out of memory")
            time.sleep({"hang": 1000, "slow": 3}.get(fault, 0))
            reply = taken[-1] if fault == "illegal" else "banana" if fault == "gibberish" else reply
        if fault == "chatty":
            print("MALKOVICH: I like it here\nDISCUSSION: Your turn", file=sys.stderr, flush=True)
        reply = "resign" if fault == "resign" else reply
        taken.append(reply)
    print(f"= {reply}\r\n\r", flush=True)
    if command == "quit":
        break
