"""Section I: the signal model and the criterion, (1) to (7)."""

from mdlsym.claims import Claim, Reading, Verdict
from mdlsym_derivations.mdl.criterion import sphericity
from mdlsym_verify.judging import compiled, definition, equals, in_notation
from mdlsym_verify.mdl import experiments, samplers

SIZES = ("L in Z", "L >= 2", "n in Z", "n >= L", "d in Z", "1 <= d <= L - 1")
STEERING = ("A in C^{L x d}", "A function")
NOISE = (r"\sigma > 0", "V in C^{L x n}", r"V ~ CN(0, \sigma^2 I)")
MEANS = (*SIZES, "a_d > 0", "g_d > 0")


def likelihood_ratio(reading: Reading) -> Verdict:
    derived = sphericity()
    tree = in_notation(derived.expr, reading.scope)
    return equals(tree, reading.tree.args[1], reading.scope, derived.steps)


def distinct(reading: Reading) -> Verdict:
    left, right = (compiled(side, reading.scope) for side in reading.tree.args)

    def gap(doas_deg: samplers.Floats) -> float:
        first, second, *_ = samplers.ula_spectrum(4, doas_deg, 0)
        point = {"lambda_1": first, "lambda_2": second}
        return float(left(**point) - right(**point)) * (1 if reading.tree.op == "gt" else -1)

    pairs = experiments.generator("distinct").uniform(-90, 90, (200, 2)).round(1)
    if failed := [pair for pair in pairs if gap(pair) < -1e-9]:
        return Verdict("refuted", f"It fails for 4 sensors and sources at {failed[0]} degrees.")
    tied = samplers.ula_spectrum(4, [0, 30], 0)
    return Verdict(
        "supported",
        f"It holds for {len(pairs)} random pairs of directions with 4 sensors.",
        caveat="It is an assumption, not a consequence of the model: with 4 sensors and sources "
        f"of 0 dB at 0° and 30°, the two eigenvalues are {tied[0]:.6g} and {tied[1]:.6g}.",
        consequence="(41) has a pole there, and Theorems 1 and 2 do not apply.",
    )


CLAIMS = (
    Claim(
        "1",
        r"\boldsymbol{x}_{i}=\boldsymbol{A}(\boldsymbol{\theta})\boldsymbol{s}_{i}"
        r"+\boldsymbol{\nu}_{i}",
        (*STEERING, "x_i in C^L", "s_i in C^d", r"\nu_i in C^L"),
        definition("the model of one snapshot"),
    ),
    Claim(
        "2",
        r"\boldsymbol{X}=\boldsymbol{A}(\boldsymbol{\theta})\boldsymbol{S}+\boldsymbol{V}.",
        (*STEERING, "X in C^{L x n}", "S in C^{d x n}", "V in C^{L x n}"),
        definition("the model of all snapshots"),
    ),
    Claim(
        "3",
        r"\boldsymbol{Rv}_{i}=\lambda_{i}\boldsymbol{v}_{i}",
        ("R in C^{L x L} hermitian", "v_i in C^L", r"\lambda_i > 0"),
        definition("the population eigenvalues and eigenvectors"),
    ),
    Claim(
        "4",
        r"\hat{\boldsymbol{R}}=\frac{1}{n}\sum_{i\,=1}^{n}\boldsymbol{x}_{i}"
        r"\boldsymbol{x}_{i}^{\textrm{H}}.",
        (r"\hat{R} in C^{L x L}", "x in C^{L x n}"),
        definition("the sample covariance"),
    ),
    Claim(
        "5",
        r"\Lambda(d,L,n)=n(L-d\,)\log\bigg{(}\frac{a_{d}}{g_{d}}\bigg{)}"
        r"+\frac{1}{2}\,d(2L-d)\log(n)",
        (*MEANS, r"\Lambda function"),
        definition("the MDL criterion"),
    ),
    Claim(
        "6",
        r"a_{d}\triangleq\frac{1}{L-d}\sum_{i=d+1}^{L}l_{i}",
        (*SIZES, "l in R^L"),
        definition("the arithmetic mean of the smallest eigenvalues"),
    ),
    Claim(
        "7",
        r"g_{d}\triangleq\prod_{i=d+1}^{L}l_{i}^{1/(L-d)}",
        (*SIZES, "l in R^L"),
        definition("the geometric mean of the smallest eigenvalues"),
    ),
    Claim(
        "deterministic-covariance",
        r"n^{-1}E(\boldsymbol{XX}^{\textrm{H}})=n^{-1}\boldsymbol{ASS\,}^{\textrm{H}}\!"
        r"\boldsymbol{A}^{\textrm{H}}+\sigma^{2}\boldsymbol{I}",
        (*NOISE, "A in C^{L x d}", "S in C^{d x n}", "X := A S + V"),
    ),
    Claim(
        "stochastic-covariance",
        r"n^{-1}E(\boldsymbol{XX}^{\textrm{H}})=\boldsymbol{APA}^{\textrm{H}}"
        r"+\sigma^{2}\boldsymbol{I}",
        (
            *NOISE,
            *("A in C^{L x d}", "P in C^{d x d} hermitian positive definite"),
            *("S in C^{d x n}", "S ~ CN(0, P)", "X := A S + V"),
        ),
    ),
    Claim(
        "covariance-of-vec",
        r"E(\textrm{vec}(\boldsymbol{X})\textrm{vec}(\boldsymbol{X})^{\textrm{H}})"
        r"=\boldsymbol{I}_{n}\otimes\boldsymbol{\Sigma}",
        (
            r"\Sigma in C^{L x L} hermitian positive definite",
            "X in C^{L x n}",
            r"X ~ CN(0, \Sigma)",
        ),
    ),
    Claim(
        "distinct-eigenvalues",
        r"\lambda_{1}>\lambda_{2}",
        (r"\lambda_1 > 0", r"\lambda_2 > 0"),
        distinct,
    ),
    Claim(
        "likelihood-ratio",
        r"G=n(L-d\,)\log\bigg{(}\frac{a_{d}}{g_{d}}\bigg{)}",
        (*MEANS, "G in R"),
        likelihood_ratio,
    ),
)
