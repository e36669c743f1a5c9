"""Check everyday claims in one process, and count those that are wrong, decided and proved."""

import statistics
import time
from collections import Counter
from pathlib import Path

from mdlsym.checks import decide
from mdlsym.latex import read_formula, read_scope


def main():
    counts, seconds = Counter(), []
    for line in Path(__file__).with_name("everyday_claims.txt").read_text().splitlines()[1:]:
        truth, rest = line.split(" | ", 1)
        latex, where = f"{rest} ".rsplit(" | ", 1)
        start = time.process_time()
        scope = read_scope([text for text in where.split(" ; ") if text.strip()])
        status = decide(read_formula(latex, scope)).status
        seconds.append(time.process_time() - start)
        counts[truth, status] += 1
        if status != {"T": "proved", "F": "refuted"}[truth]:
            print(f"{truth} {status:10} {latex}")
    true = sum(count for (truth, _), count in counts.items() if truth == "T")
    wrong = counts["T", "refuted"] + counts["F", "proved"] + counts["F", "supported"]
    undecided = counts["T", "undecided"] + counts["F", "undecided"]
    print(f"{len(seconds)} claims: {wrong} wrong, {len(seconds) - undecided} decided")
    print(f"{counts['T', 'proved']} of {true} true ones proved")
    print(f"median {statistics.median(seconds):.2f} s, longest {max(seconds):.1f} s")


if __name__ == "__main__":
    main()
