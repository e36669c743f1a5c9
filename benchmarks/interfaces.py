"""Each feature through the command line and through Python, at a usual and a large size."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from itertools import cycle
from pathlib import Path

WISHART = ["S in C^{L x L} hermitian positive definite", "W ~ CW(n, S)", "A in C^{L x L}"]

# K becomes a new number in each equation, so that no two are alike. One in ten is false.
EQUATIONS = [
    r"(x + K)^2 = x^2 + 2 \cdot K x + K^2",
    r"\operatorname{tr}(K A S) = K \operatorname{tr}(S A)",
    r"\Gamma(x + K + 1) = (x + K) \Gamma(x + K)",
    r"\frac{d}{dx} \ln(x + K) = \frac{1}{x + K}",
    r"\ln(K + x) \le \ln K + \frac{x}{K}",
    r"E[W + K A] = n S + K A",
    r"\int_0^\infty e^{-(x + K) t} dt = \frac{1}{x + K}",
    r"(K I + S)^{-1} S = I - K (K I + S)^{-1}",
    r"\sum_{k=1}^n (k + K) = \frac{n (n + 1)}{2} + K n",
    r"\sqrt{x + K} = \sqrt{x} + \sqrt{K}",
]


def write_inputs():
    head = "".join(f"% where: {declaration}\n" for declaration in ["x > 0", *WISHART])
    for count in (200, 2000):
        rows = (e.replace("K", f"{{{k}}}") for k, e in zip(range(2, count + 2), cycle(EQUATIONS)))
        Path(f"{count}.tex").write_text(head + "".join(f"\\[ {row} \\]\n\n" for row in rows))
    for sensors, snapshots in (10, 1000), (256, 10_000):
        # In another process, or every later one would inherit this one's peak memory.
        data = f"numpy.random.default_rng(0).normal(size=({sensors}, {2 * snapshots}))"
        in_python(f"numpy.save('{sensors}.npy', {data}.view(complex))")


def formula(command, latex, where):
    words = [command, *["--formula"] * (command == "check"), latex]
    words += [word for declaration in where for word in ("--where", declaration)]
    return shlex.join(words), f"mdlsym.{command}({latex!r}, {where!r})"


def scenario(command, sensors, snapshots, snrs, trials=None):
    line = f"{command} -L {sensors} -n {snapshots} --doas -2,2 --snr {','.join(map(str, snrs))}"
    arguments = f"mdlsym.mdl.signal_eigenvalues({sensors}, [-2, 2], {snrs}), "
    arguments += f"sensors={sensors}, snapshots={snapshots}"
    if trials:
        return f"{line} --trials {trials}", f"mdlsym.mdl.simulate({arguments}, trials={trials})"
    return line, f"mdlsym.mdl.miss_probability({arguments})"


def recording(name):
    return f"estimate {name}", f"mdlsym.mdl.estimate_sources_from_data(numpy.load({name!r}))"


JOBS = {
    "`--help`": ("--help", None),
    "`check`, one formula": formula("check", r"\Gamma(x+1) = x \Gamma(x)", ["x > 0"]),
    "`check`, 200 equations": ("check 200.tex", None),
    "`check`, 2,000 equations": ("check 2000.tex", None),
    "`derive`, E[W A W]": formula("derive", "E[W A W]", WISHART),
    "`derive`, E tr W²⁰": formula("derive", r"E[\tr(W^{20})]", WISHART),
    "`emit`, 1 − Q(t)": formula("emit", "1 - Q(t)", ["t in R"]),
    "`emit`, κ of (3.86)": formula(
        "emit", r"\frac{c^2 \Gamma(2/c)}{(1 - g^2) \Gamma(1/c)^2}", ["c > 0", "0 <= g < 1"]
    ),
    "`predict`, L = 10, 9 SNRs": scenario("predict", 10, 100, list(range(-6, 3))),
    "`predict`, L = 256, 3 SNRs": scenario("predict", 256, 512, [-19, -18, -17]),
    "`simulate`, L = 10, 1e6 trials": scenario("simulate", 10, 100, [-2], 10**6),
    "`simulate`, L = 10, 1e8 trials": scenario("simulate", 10, 100, [-2], 10**8),
    "`simulate`, L = 256, 1e4 trials": scenario("simulate", 256, 512, [-18], 10**4),
    "`estimate`, 10 × 1,000": recording("10.npy"),
    "`estimate`, 256 × 10,000": recording("256.npy"),
    "`audit`": ("audit", None),
    "`audit --html`": ("audit --html report.html", None),
}


def on_the_command_line(line):
    """Return the seconds, and the peak megabytes of the largest process as Linux reports them."""
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    program = Path(sys.executable).with_name("mdlsym")
    with subprocess.Popen([program, *shlex.split(line)], stdout=quiet, stderr=quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == (".tex" in line), line
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def in_python(call):
    """Return the seconds of a first call, imports included, and of a second one."""
    script = (
        "import time\nfor _ in range(2):\n    start = time.perf_counter()\n"
        f"    import mdlsym, numpy\n    {call}\n    print(time.perf_counter() - start)"
    )
    return map(float, subprocess.check_output([sys.executable, "-c", script]).split())


def main():
    print("| Work | Command line | Peak memory | Python, first call | Second call |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_inputs()
        on_the_command_line(JOBS["`predict`, L = 10, 9 SNRs"][0])  # compile the loops, once
        for title, (line, call) in JOBS.items():
            seconds, memory = on_the_command_line(line)
            calls = [f"{took:.2g} s" for took in in_python(call)] if call else ["", ""]
            print(f"| {title} | {seconds:.3g} s | {memory:.0f} MB |", " | ".join(calls), "|")
            sys.stdout.flush()


if __name__ == "__main__":
    main()
