"""Respell Markdown as LaTeX, line for line, with the dialects that scientists write."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from mdlsym.errors import InputError
from mdlsym.latex.source.displays import OPENING, RELATION, UNCLOSED
from mdlsym.latex.source.pieces import FAULT, WHERE

MAX_NESTING = 20

_GROUP = r"\{(?:[^{}]++|" * 5 + r"(?!)" + r")*+\}" * 5
_IN_PARAGRAPH = r"(?!\n[ \t]*\n)"
_ENVIRONMENT = r"[A-Za-z]*(?:equation|align|gather|multline|eqnarray|math)(?:at|ed)?\*?"
_SPAN = re.compile(
    rf"""
    # Comments, and code in HTML, in Jekyll and between backticks, which a role may precede.
    <!--(?P<comment>(?:(?!<!--).)*?)--> | ^[ \t]*%+[ \t]*(?P<said>(?i:where)[ \t]*:[^\n]*)
    | <(?P<tag>pre|script|style|code)\b(?:(?!<(?P=tag)\b).)*?</(?P=tag)>
    | \{{%\ *highlight(?:(?!\{{%).)*+\{{%\ *endhighlight\ *%\}}
    | (?:[{{:](?P<role>[\w:-]{{1,30}})[}}:])?(?<!`)(?P<ticks>`++)
      (?P<code>(?:{_IN_PARAGRAPH}.){{1,2000}}?)(?<!`)(?P=ticks)(?!`)
    # Blocks of Jekyll, MyST and Quarto.
    | (?:\{{%\ *math\ *%\}}|(?<!:):::++\{{math\}})(?P<block>(?:(?!\{{%|:::).)*+)
      (?:\{{%\ *endmath\ *%\}}|:::+)
    | \{{\{{<\ *include\ +(?P<include>[^\s>]+)\ *>\}}\}} | ^[ \t]*:::+(?P<division>[^\n]*)
    # A display, and its number or label.
    | (?:\$\$(?P<dollars>(?:[^$\\]|\\.|\$(?!\$))++)\$\$
        | \\(?P<twice>\\?)\[(?P<brackets>(?:(?!\\(?P=twice)\[(?![-\d.]+[a-z][a-z]\])).)*?)
          \\(?P=twice)\])
      (?:\s{{0,4}}\((?P<number>\w{{0,3}}\.?\d[\d.]*[a-z]?)\)(?=[ \t]*$)
        | [ \t]*\((?P<myst>[A-Za-z][\w:.-]+)\)(?=[ \t]*$)
        | \s*\{{\#(?P<quarto>[\w:.-]+)[^{{}}\n]*\}} | \s*:eqlabel:`(?P<d2l>[^`\n]+)`)?
    | (?P<environment>\\begin\{{(?P<name>{_ENVIRONMENT})\}}
      (?:(?!\\begin\{{(?P=name)\}}).)*?\\end\{{(?P=name)\}})
    # Inline mathematics, which is no price, references, and other LaTeX.
    | \$(?!\d[^$]{{0,2000}}\s\$)(?P<inline>(?:{_IN_PARAGRAPH}[^$\\]|\\.)++)\$(?!\d|(?<=\s\$)\$)
    | \\\\?\((?P<parentheses>(?:(?!\\\().){{1,2000}}?)\\\\?\)
    | (?:\\@ref\(|\[\]\(\#)(?P<reference>[\w:.-]+)\) | @(?P<cited>eq-[\w-]*\w)
    | (?P<raw>\\(?!if|fi\b|else\b|endinput)[A-Za-z]+\*?(?:\\[A-Za-z]+|\#\d|{_GROUP}|\[\w?\])*+)
    # A display that is never closed, escapes, targets, options, footnotes and citations.
    | \$\$ | \\[$`\\] | ^\([\w:.-]+\)=[ \t]*$ | ^[ \t]*:[\w-]+:(?:\ [^\n]*)?$ | \[\^\w+\]:?
    | \[-?@[^\[\]]*\] | \{{%[^%\n]*%\}} | \{{\{{[^{{}}\n]*\}}\}} | \{{:[^{{}}\n]*\}}
    """,
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_START = re.compile(r"[<{:`$\\@\[]|^[ \t]*[%:(]", re.MULTILINE)
_CODE = re.compile(
    r"(?i)code.*|sourcecode|r|python3?|julia|bash|sh|sql|stan|ojs|dot|mermaid|js|css|c|cpp|rcpp|octave"
    r"|matlab|tikz|raw|toctree|image|literalinclude|bibliography|index|contents|jupyter.*|eval-rst"
)
_STATEMENT = re.compile(
    r"theorem|lemma|proposition|corollary|definition|proof|example|exercise|solution|remark"
)
_QUARTO = {"thm": "theorem", "lem": "lemma", "prp": "proposition", "cor": "corollary"}
_QUARTO |= {"def": "definition", "exm": "example", "exr": "exercise", "sol": "solution"}
_OPTIONS = re.compile(r"\s*?(?:---\n.*?\n---\n|(?:[ \t]*:[\w-]+:[^\n]*\n)+)|", re.DOTALL)
_PROSE_LINE = re.compile(r"^[^\\{}\n]*?(\b[A-Za-z]{2,}[,.]? +){3}[A-Za-z]{2}|^#+ ", re.MULTILINE)
_LEVELS = {"h1": "section", "h2": "subsection"}


def _span(text: str, at: int) -> re.Match[str] | None:
    """Match what Markdown's own rules must not look into. No display holds a paragraph of words."""
    found = _SPAN.match(text, at)
    body = found and (found["dollars"] or found["brackets"])
    if body and re.search(r"\n\s*\n", body) and _PROSE_LINE.search(body):
        return _SPAN.match(text, at, at + 2)
    return found


def _paragraph_with_display(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Take a paragraph whole, though a line of its display looks like a list or a heading."""
    line, covered, is_needed = start, 0, False
    stops = state.md.block.ruler.getRules("paragraph")
    state.parentType, parent = "paragraph", state.parentType
    while True:
        covered = max(covered, state.bMarks[line] + state.tShift[line])
        while mark := _START.search(state.src, covered, state.eMarks[line]):
            found = _span(state.src, mark.start())
            covered = found.end() if found else mark.end()
            is_needed |= covered > state.eMarks[line]
        line += 1
        if line >= end or (
            covered <= state.eMarks[line - 1]
            and (
                state.isEmpty(line)
                or not state.src[state.bMarks[line] : state.eMarks[line]].strip("=- ")
                or any(stop(state, line, end, True) for stop in stops)
            )
        ):
            break
    state.parentType = parent
    if is_needed:
        token = state.push("inline", "", 0)
        token.content, token.map = (
            state.getLines(start, line, state.blkIndent, False),
            [start, line],
        )
        state.line = line
    return is_needed


@cache
def _parsers() -> tuple[MarkdownIt, MarkdownIt]:
    blocks = MarkdownIt("commonmark", {"maxNesting": 4 * MAX_NESTING})
    blocks.disable(["html_block", "inline", "reference"])
    blocks.block.ruler.before("lheading", "display", _paragraph_with_display)
    return blocks, MarkdownIt("commonmark")


def as_latex(text: str) -> str:
    """Respell a Markdown document. Its formulas, and the lines that they stand on, are kept."""
    front = re.match(r"---[ \t]*\n[\w\"'#].*?\n(---|\.\.\.)[ \t]*\n", text, re.DOTALL)
    text = "\n" * front[0].count("\n") + text[front.end() :] if front else text
    return _Writer(_has_inline_double_dollars(text)).blocks(text, 0)


def _has_inline_double_dollars(text: str) -> bool:
    """Tell kramdown, the Markdown of Jekyll, in which a mere symbol too stands between ``$$``."""
    symbols = re.findall(r"\w \$\$([^$\n]{1,30})\$\$", text)
    single = re.findall(r"\w \$[^$\n]{1,30}\$", text)
    return sum(not RELATION.search(symbol) for symbol in symbols) > len(single) / 2


class _Writer:
    def __init__(self, is_kramdown: bool) -> None:
        self.is_kramdown = is_kramdown
        self.divisions: list[str] = []

    def blocks(self, text: str, depth: int) -> str:
        if depth > MAX_NESTING:
            raise InputError(f"Markdown's blocks may be nested at most {MAX_NESTING} deep")
        written, line, before = [], 0, Token("", "", 0)
        indents = False  # whether what is indented here goes on with a list, a box or HTML
        for token in _parsers()[0].parse(text):
            if token.level > 3 * MAX_NESTING:
                raise InputError(f"Markdown's blocks may be nested at most {MAX_NESTING} deep")
            if token.map and token.type in ("inline", "fence", "code_block"):
                latex = self.block(token, before, depth, indents=indents or token.level > 0)
                written += ["\n" * (token.map[0] - line), latex, r"\par "]
                line = max(line, token.map[0]) + latex.count("\n")
                if token.type != "code_block":
                    indents = token.level > 1 or token.content.startswith(
                        ("!!!", "???", "===", "<")
                    )
            before = token
        return "".join(written)

    def block(self, token: Token, before: Token, depth: int, *, indents: bool) -> str:
        if token.type == "fence":
            return self.fence(token.info.strip(), token.content, depth)
        if token.type == "code_block":
            if indents and OPENING.search(token.content):
                return self.blocks(token.content, depth + 1)
            fault = "it is indented by four spaces, so that Markdown shows it as code"
            found = re.search(rf"(?m)^[ \t]*(?:{OPENING.pattern})", token.content)
            return (
                "\n" * token.content.count("\n", 0, found.start()) + _fault(fault) if found else ""
            )
        if before.type == "heading_open":
            title = self.inline(re.sub(r"\{[#.:-][^{}]*\}\s*$", "", token.content))
            return rf"\{_LEVELS.get(before.tag, 'subsubsection')}*{{{title}}}"
        if re.match(r"\[[^\[\]^]+\]: +\S+ *(\n|$)", token.content):  # the targets of links
            return ""
        text = self.inline(token.content)
        return _within("@aside", text) if re.match(r"\[\^\w+\]:", token.content) else text

    def fence(self, info: str, content: str, depth: int) -> str:
        directive = re.match(r"\{([\w:=-]+)([^{}]*)\}(.*)|math$", info)
        if not directive:
            return ""
        name, rest = directive[1] or "math", (directive[3] or "").strip()
        if name == "math":
            return _math_block(f"{rest}\n{content}")
        if name in ("=latex", "=tex"):
            return "\n" + content
        if name == "include":
            return rf"\input{{{rest}}}"
        if _CODE.fullmatch(name) or (directive[2] and not _STATEMENT.search(name)):
            return _fault("reStructuredText is not read") if ".. math::" in content else ""
        options = _OPTIONS.match(content)
        skipped = options[0] if options else ""
        inside = "\n" * (1 + skipped.count("\n")) + content[len(skipped) :]
        opening, closing = _directive(name)
        return opening + self.blocks(inside, depth + 1) + closing

    def inline(self, text: str) -> str:
        """Respell a paragraph: the library reads its words, with all else taken out meanwhile."""
        kept: list[tuple[int, str]] = []
        masked, done, at, line = [], 0, 0, 0
        while mark := _START.search(text, at):
            found = _span(text, mark.start())
            at = found.end() if found else mark.start() + 1
            if found:
                line += text.count("\n", done, found.start())
                masked += [text[done : found.start()], f"\x04{len(kept)}\x04"]
                kept.append((line, self.span(found)))
                line, done = line + found[0].count("\n"), at
        tokens = _parsers()[1].parseInline("".join(masked) + text[done:])[0].children or []
        words = "".join(_words(token) for token in tokens)
        written, line = [], 0
        for k, part in enumerate(words.split("\x04")):
            if k % 2 and part.isdigit() and int(part) < len(kept):
                start, part = kept[int(part)]
                part = "%\n" * (start - line) + part
            line += part.count("\n")
            written.append(part)
        return "".join(written)

    def span(self, found: re.Match[str]) -> str:
        whole, role = found[0], found["role"]
        if comment := found["comment"] or found["said"]:
            said = re.match(r"\s*where\s*:(.*)", comment, re.DOTALL | re.IGNORECASE)
            return WHERE + said[1].replace("\n", ";") + WHERE if said else ""
        if formula := found["inline"] or found["parentheses"] or (role == "math" and found["code"]):
            return _inline(formula.strip("`"))
        if (
            key := found["reference"]
            or found["cited"]
            or (role in ("eq", "eqref") and found["code"])
        ):
            return rf"\eqref{{{key}}}"
        if found["division"] is not None:
            return self.division(found["division"].strip(" :"))
        if found["block"] is not None:
            return _math_block(found["block"])
        if found["include"]:
            return rf"\input{{{found['include']}}}"
        if found["environment"]:
            latex = _mathematics(whole)
            return latex if OPENING.match(latex) else f"$${latex}$$"
        if formula := found["dollars"] or found["brackets"]:
            return self.display(found, formula)
        if whole == "$$":
            return _fault(UNCLOSED)
        return whole if found["raw"] or whole == r"\$" else ""

    def display(self, found: re.Match[str], formula: str) -> str:
        text, start, end = found.string, found.start(), found.end()
        if found["twice"]:
            formula = re.sub(r"\\(\\[^\s\\]|\\\\\\)", lambda f: f[1][:2], formula)
        if found["brackets"] and not re.search(r"[=<>^_\\]", formula):  # brackets, escaped
            return f"[{_escaped(formula)}]"
        around = text[max(0, start - 80) : start].rpartition("\n")[2]
        around += text[end : end + 80].partition("\n")[0]
        in_line = re.search(r"[A-Za-z$]", re.sub(r"<[^<>]*>", "", around))
        if self.is_kramdown and in_line and found["dollars"] and not re.search(r"\\tag|&", formula):
            return _inline(formula)
        key = found["myst"] or found["quarto"] or found["d2l"]
        label = rf"\tag{{{found['number']}}}" if found["number"] else key and rf"\label{{{key}}}"
        return f"$${_mathematics(formula)}{label or ''}$$"

    def division(self, info: str) -> str:
        """Follow a line of colons, which opens or closes a block in Pandoc, Quarto and MyST."""
        if not info:
            return self.divisions.pop() if self.divisions else ""
        name = re.sub(r"^\W*(\w+)-.*", lambda found: _QUARTO.get(found[1], found[0]), info)
        opening, closing = _directive(name.partition("}")[0].strip("{"))
        self.divisions.append(closing)
        return opening


def _directive(name: str) -> tuple[str, str]:
    """Return the LaTeX that begins and ends a block. MyST may give each end a block of its own."""
    statement = _STATEMENT.search(name)
    kind = statement[0] if statement else "@aside" if re.search("figure|table|margin", name) else ""
    if not kind:
        return "", ""
    opening, closing = rf"\begin{{{kind}}}{{}}", rf"\end{{{kind}}}"
    return "" if name.endswith("-end") else opening, "" if name.endswith("-start") else closing


def _within(name: str, latex: str) -> str:
    return rf"\begin{{{name}}}{latex}\end{{{name}}}"


def _fault(reason: str) -> str:
    return FAULT + reason + FAULT


def _math_block(content: str) -> str:
    """Respell a directive of mathematics, whose options may give a label."""
    key = re.search(r"(?m)^[ \t]*:?(?:label|name): *(\S+)", content)
    content = re.sub(r"(?m)^[ \t]*(:[\w-]+:.*|(label|name|nowrap):.*|---|\$\$) *$", "", content)
    return "$$" + _mathematics(content) + (rf"\label{{{key[1]}}}" if key else "") + "$$"


def _mathematics(formula: str) -> str:
    """Undo what an author adds to get a formula through Markdown, and respell bookdown's label."""
    formula = re.sub(r"\(\\#(eq:[^()]+)\)", r"\\label{\1}", formula)
    formula = re.sub(r"(?<!\\)\\(\*|_(?![A-Za-z]{3}))", r"\1", formula)
    return re.sub(r"(?<!\\)%(?=[^\n]{0,2000}\Z)", r"\\%", formula)


def _inline(formula: str) -> str:
    return rf"\({_mathematics(formula)}\)"


def _escaped(text: str) -> str:
    return re.sub(r"[%#${}&]", r"\\\g<0>", text.replace("\\", ""))


def _words(token: Token) -> str:
    if token.type in ("softbreak", "hardbreak"):
        return " %\n"
    return _escaped(re.sub("[\x01-\x03\n]", " ", token.content)) if token.type == "text" else ""
