"""Check claims that aim at the search's weak spots, and see if a slow machine changes a verdict.

Usage: python benchmarks/hard_claims.py [STRIDE]

Every STRIDE-th claim is checked twice through the public API: at full speed, and in reverse order
while all processes are paused for four fifths of the time. Pausing needs POSIX.
"""

import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryFile

CHECK = """
import json, sys, mdlsym
verdicts = (mdlsym.check(latex, where) for latex, where in json.loads(sys.argv[1]))
print(json.dumps([(verdict.status, verdict.evidence) for verdict in verdicts]))
"""


def load():
    for line in Path(__file__).with_suffix(".txt").read_text().splitlines()[1:]:
        truth, rest = line.split(" | ", 1)
        latex, where = f"{rest} ".rsplit(" | ", 1)
        yield truth, (latex, [text for text in where.split(" ; ") if text.strip()])


def check(claims, *, throttled):
    with TemporaryFile() as output:
        command = [sys.executable, "-c", CHECK, json.dumps(claims)]
        with subprocess.Popen(command, stdout=output, start_new_session=True) as child:
            while throttled and child.poll() is None:
                os.killpg(child.pid, signal.SIGSTOP)
                try:
                    time.sleep(0.08)
                finally:
                    os.killpg(child.pid, signal.SIGCONT)
                time.sleep(0.02)
        output.seek(0)
        return json.load(output)


def main(stride=1):
    truths, claims = zip(*list(load())[:: int(stride)], strict=True)
    verdicts = check(claims, throttled=False)
    counts = Counter((truth, status) for truth, (status, _) in zip(truths, verdicts, strict=True))
    for (truth, status), count in sorted(counts.items()):
        print(f"{truth} {status:10} {count}", flush=True)
    pairs = list(zip(verdicts, check(claims[::-1], throttled=True)[::-1], strict=True))
    same, alike = sum(a[0] == b[0] for a, b in pairs), sum(a == b for a, b in pairs)
    print(f"throttled: {same} of {len(pairs)} keep their status, and {alike} their evidence too")


if __name__ == "__main__":
    main(*sys.argv[1:])
