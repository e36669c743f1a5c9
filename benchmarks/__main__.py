"""Run benchmarks one after another, each in a fresh process: python benchmarks [NAME...]"""

import os
import subprocess
import sys
from pathlib import Path

SCRIPTS = {path.stem: path for path in sorted(Path(__file__).parent.glob("[a-z]*.py"))}
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def main(names):
    if unknown := set(names) - SCRIPTS.keys():
        sys.exit(f"there is no benchmark {min(unknown)}; choose from {', '.join(SCRIPTS)}")
    failed = []
    for name in names or SCRIPTS:
        print(f"\n## {name}\n", flush=True)
        if subprocess.run([sys.executable, SCRIPTS[name]], env=os.environ | ONE_THREAD).returncode:
            failed.append(name)
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main(sys.argv[1:])
