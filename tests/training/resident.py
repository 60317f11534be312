"""Runs one gobot command for each line of JSON, so that tests share a single start of TensorFlow."""

import contextlib
import io
import json
import sys

from gobot.cli.main import main

for line in sys.stdin:
    sys.argv[1:], out, err, status = json.loads(line), io.StringIO(), io.StringIO(), 0
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main()
        except SystemExit as leaving:
            status = leaving.code
    print(json.dumps([status, out.getvalue(), err.getvalue()]), flush=True)
