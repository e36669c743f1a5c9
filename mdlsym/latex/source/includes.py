"""Read the files that a document includes, and skip the environments that it does not print."""

import posixpath
import re
from itertools import islice

from mdlsym.errors import InputError
from mdlsym.latex.source import preludes
from mdlsym.latex.source.definitions import each
from mdlsym.latex.source.expander import OURS, Expander, Macro, Meaning, Primitive
from mdlsym.latex.source.inputs import MARKDOWN
from mdlsym.latex.source.pieces import (
    MAX_PIECES,
    STAR,
    WHERE,
    File,
    Piece,
    pieces,
    written,
)

MAX_FILES = 1_000

_NO_TEXT = re.compile(
    r".*\.(pdf_tex|pdf_t|pstex_t|eps_tex|pgf|tikz|bbl|eps)"
    r"|(glyphtounicode|xy|xypic|epsf|psfig|amssym|pictex|insbox|binhex)(\.\w+)?"
)
"""Pictures, and files that come with TeX itself."""
_REORDERING = ("apxproof", "proof-at-the-end", "answers", "xsim", "endnotes")
"""Packages that print some of the text elsewhere than it stands."""


def lexed(file: File) -> list[Piece]:
    return list(islice(pieces(file), MAX_PIECES + 1))


def run_quietly(tex: Expander, parts: list[Piece]) -> None:
    """Carry out a style file, which prints nothing and leaves no group or conditional open."""
    if not parts:
        return
    depth, conditions, doubt = len(tex.groups), len(tex.conditions), tex.doubt
    with tex.deeper(parts[0]), tex.only(parts):
        comments = [piece for piece in iter(tex.next, None) if piece.text[0] == WHERE]
    tex.unwind(depth)
    del tex.conditions[conditions:]
    tex.doubt = doubt
    tex.push(comments)


def _file(tex: Expander, by: Piece, name: str, folder: str, *, is_style: bool) -> File:
    assert tex.files is not None
    chain, outer = [], by.file
    while outer.parent:
        chain.append(outer.name)
        outer = outer.parent
    if chain.count(name) > 1:
        raise InputError(f"{by.place}: {name} includes itself, in a loop of \\input")
    tex.included += 1
    if tex.included > MAX_FILES:
        raise InputError(f"{by.place}: a document may include at most {MAX_FILES:,} files")
    text = tex.files.text(name)
    if is_style and r"\ProvidesExpl" in text:  # it is written in a language of its own
        text = ""
    elif name.lower().endswith(MARKDOWN):
        from mdlsym.latex.source.markdown import as_latex

        text = as_latex(text)
    return File(name, text, None, by.file, folder, is_style)


def _miss(tex: Expander, by: Piece, name: str) -> None:
    outside = tex.files and not tex.files.inside(name)
    fault = "lies outside the document's folder" if outside else "is missing"
    tex.warn(by, f"skipped `{name}`, as the file {fault}")
    tex.missing[name] = None
    tex.unsure |= {"equation", "section", "chapter"}


def _input(tex: Expander, by: Piece) -> None:
    tex.optional(STAR)
    tex.optional()
    folder, is_import = by.file.folder, bool(re.search("import|from", by.text))
    if is_import:
        folder = posixpath.join(folder if by.text.startswith(r"\sub") else "", tex.name())
    name = (tex.name() if tex.peek()[:1] in "{\\" else tex.match(r"\S+")).strip('"')
    if not name or _NO_TEXT.fullmatch(name):
        return None
    names = [posixpath.join(at, name + suffix) for at in (folder, "") for suffix in (".tex", "")]
    found = tex.files and tex.files.find(*names[: 2 if is_import else 4])
    if not found:
        if not by.file.is_style and by.text != r"\@input":
            _miss(tex, by, names[1])
        return None
    folder = posixpath.dirname(found) if by.text == r"\subfile" else folder
    is_style = by.file.is_style or found.endswith((".sty", ".cls", ".clo"))
    parts = lexed(_file(tex, by, found, folder, is_style=is_style))
    if is_style:
        return run_quietly(tex, parts)
    texts = [part.text for part in parts]
    if tex.has_begun and r"\begin{document}" in texts:  # it can be compiled by itself too
        end = (*texts, r"\end{document}").index(r"\end{document}")
        parts = parts[texts.index(r"\begin{document}") + 1 : end]
    return tex.push([*parts, by.saying(" ")])


def _end_input(tex: Expander, by: Piece) -> None:
    rest_of_line = []
    while not tex.doubt and tex.pending and tex.pending[-1].file is by.file:
        piece = tex.pending.pop()
        rest_of_line += [piece] if piece.line == by.line else []
    tex.push(rest_of_line)


def _load(tex: Expander, by: Piece) -> None:
    """Load a class or packages: from what is known of them, or else from the document's folder."""
    given = "".join(written(tex.expanded(tex.optional() or [])).split()).split(",")
    is_class = by.text not in (r"\usepackage", r"\RequirePackage")
    if is_class:
        given = tex.packages[""] = [*tex.packages.get("", []), *given]
    for name in "".join(tex.name().split()).split(","):
        if name in tex.packages or not name:
            continue
        tex.packages[name] = [*tex.packages.get("", []), *given]
        found = tex.files and tex.files.find(name + (".cls" if is_class else ".sty"))
        known = preludes.known(posixpath.basename(name), is_class=is_class, has_file=bool(found))
        outer, tex.loading = tex.loading, name
        if known is not None:
            run_quietly(tex, lexed(File(OURS, known)))
        elif found:
            run_quietly(tex, lexed(_file(tex, by, found, "", is_style=True)))
        elif "/" in name and not by.file.is_style:
            _miss(tex, by, name)
        elif is_class or name in _REORDERING:
            tex.numbers_are_sure = False
        tex.loading = outer
    tex.optional()


def _declare_option(tex: Expander, _: Piece) -> None:
    name = "*" if tex.optional(STAR) else tex.name()
    tex.meanings[rf"\option:{tex.loading}:{name}"] = Macro((), tex.argument())


def _run_options(tex: Expander, by: Piece) -> None:
    tex.optional(STAR)
    is_named = by.text == r"\ExecuteOptions"
    names = tex.name().split(",") if is_named else tex.packages.get(tex.loading, [])
    tex.push([by.saying(rf"\option:{tex.loading}:{name.strip()}") for name in names])


def skip_environment(tex: Expander, by: Piece, name: str) -> list[Piece]:
    """Drop all before the end of an environment, and return it."""
    closing = rf"\end{{{name}}}"
    for k in reversed(range(len(tex.pending))):
        if tex.pending[k].text == closing:
            skipped = tex.pending[:k:-1]
            del tex.pending[k + 1 :]
            return skipped
    raise InputError(f"{by.place}: the environment `{name}` is never closed")


def _comment(tex: Expander, by: Piece) -> None:
    """Follow an environment that is defined as ``\\comment`` or ``\\verbatim``."""
    name = tex.groups[-1].name if tex.groups else ""
    ending = tex.meanings.get(rf"\end{name}")
    if isinstance(ending, Macro) and re.search(r"\\@?end(comment|[vV]erbatim)", ending.text):
        skip_environment(tex, by, name)


INCLUDES: dict[str, Meaning] = {
    **each(
        "input include subfile subfileinclude @input import subimport inputfrom subinputfrom "
        "includefrom subincludefrom",
        Primitive(_input),
    ),
    **each("endinput", Primitive(_end_input)),
    **each(
        "documentclass documentstyle LoadClass LoadClassWithOptions usepackage RequirePackage",
        Primitive(_load),
    ),
    **each("DeclareOption", Primitive(_declare_option)),
    **each("ProcessOptions ExecuteOptions", Primitive(_run_options)),
    **each("@comment", Primitive(_comment)),
}
