"""What LaTeX, its usual classes and some packages do to numbers and formulas, written in TeX."""

import re

KERNEL = r"""
\def\@namedef#1{\expandafter\def\csname#1\endcsname} \def\@nameuse#1{\csname#1\endcsname}
\def\@empty{} \def\empty{} \def\@gobble#1{} \def\@gobbletwo#1#2{} \def\@firstofone#1{#1}
\def\@firstoftwo#1#2{#1} \def\@secondoftwo#1#2{#2} \def\@bsphack{} \def\@esphack{}
\def\z@{0} \def\@ne{1} \def\tw@{2} \def\m@ne{-1} \let\bgroup={ \let\egroup=}
\def\ProvidesPackage#1{} \def\AtEndOfPackage#1{\AtBeginDocument{#1}}
\let\AtEndOfClass\AtEndOfPackage
\def\InputIfFileExists#1#2#3{\IfFileExists{#1}{#2\input{#1}}{#3}}
\newif\if@twocolumn \newif\if@twoside \newif\if@mainmatter \@mainmattertrue
\def\newboolean#1{\expandafter\newif\csname if#1\endcsname}
\let\provideboolean\newboolean \let\newbool\newboolean \let\providebool\newboolean
\def\setboolean#1#2{\csname#1#2\endcsname} \let\setbool\setboolean
\def\booltrue#1{\setboolean{#1}{true}} \def\boolfalse#1{\setboolean{#1}{false}}
\def\newtoggle#1{\newboolean{toggle:#1}} \let\providetoggle\newtoggle
\def\settoggle#1#2{\setboolean{toggle:#1}{#2}} \def\nottoggle#1#2#3{\iftoggle{#1}{#3}{#2}}
\def\toggletrue#1{\settoggle{#1}{true}} \def\togglefalse#1{\settoggle{#1}{false}}

\def\value#1{\csname c@#1\endcsname}
\def\refstepcounter#1{\stepcounter{#1}%
  \def\@currentcounter{#1}\edef\@currentlabel{\csname the#1\endcsname}}
\newcounter{equation} \newcounter{parentequation} \newcounter{IEEEsubequation}[equation]
\newcounter{chapter} \newcounter{section}[chapter] \newcounter{subsection}[section]
\newcounter{subsubsection}[subsection] \newcounter{secnumdepth} \setcounter{secnumdepth}{3}
\def\thesubsection{\thesection.\arabic{subsection}}
\def\thesubsubsection{\thesubsection.\arabic{subsubsection}}
\def\theIEEEsubequation{\theequation\alph{IEEEsubequation}}
\def\@heading#1#2#3#4{\IfBooleanF{#3}{\ifnum#2>\c@secnumdepth\else\refstepcounter{#1}\fi}%
  \@titled{#1}{#4}}
\NewDocumentCommand\chapter{som}{\if@mainmatter\IfBooleanF{#1}{\refstepcounter{chapter}}\fi%
  \@titled{chapter}{#3}}
\NewDocumentCommand\section{som}{\@heading{section}{1}{#1}{#3}}
\NewDocumentCommand\subsection{som}{\@heading{subsection}{2}{#1}{#3}}
\NewDocumentCommand\subsubsection{som}{\@heading{subsubsection}{3}{#1}{#3}}
\NewDocumentCommand\paragraph{som}{\par#3\par} \let\subparagraph\paragraph
\NewDocumentCommand\item{O{}}{\par#1 }
\def\frontmatter{\@mainmatterfalse} \def\mainmatter{\@mainmattertrue} \let\backmatter\frontmatter
\def\@lettered#1{\setcounter{#1}{0}\setcounter{subsection}{0}%
  \expandafter\gdef\csname the#1\endcsname{\Alph{#1}}}
\def\appendix{\@lettered{section}} \def\appendices{\appendix}
\newenvironment{subequations}{\refstepcounter{equation}\edef\theparentequation{\theequation}%
  \setcounter{parentequation}{\value{equation}}\setcounter{equation}{0}%
  \def\theequation{\theparentequation\alph{equation}}}{\setcounter{equation}{\value{parentequation}}}
\newenvironment{subnumcases}{\subequations\begin{numcases}}{\end{numcases}\endsubequations}
\newenvironment{subeqnarray}{\subequations\begin{eqnarray}}{\end{eqnarray}\endsubequations}
\let\dgroup\subequations \let\enddgroup\endsubequations \def\slabel{\label}
\def\bmdefine#1#2{\def#1{\bm{#2}}} \let\DeclareBoldMathCommand\bmdefine
\def\mathtoolsset#1{\@namedef{@mathtools}{#1}}

\NewDocumentCommand\newtheorem{smomo}{\global\@namedef{@title:#2}{#4}\IfBooleanF{#1}{%
  \IfNoValueT{#3}{\newcounter{#2}\IfValueT{#5}{\numberwithin{#2}{#5}}}%
  \expandafter\xdef\csname @counter:#2\endcsname{\IfNoValueTF{#3}{#2}{#3}}}}
\def\@theorem#1#2{\refstepcounter{#1}\def\@currentcounter{#2}} \let\spnewtheorem\newtheorem
\NewDocumentCommand\declaretheorem{omo}{\newtheorem{#2}{#2}}
\def\newsiamthm#1#2{\newtheorem{#1}{#2}} \let\newsiamremark\newsiamthm
\NewDocumentEnvironment{restatable}{O{}mm}{\begin{#2}[#1]}{\end{#2}}
\def\excludecomment#1{\@namedef{#1}{\@comment}\@namedef{end#1}{\@endcomment}}
\def\includecomment#1{\@namedef{#1}{}\@namedef{end#1}{}} \excludecomment{comment}
\let\excludeversion\excludecomment \let\includeversion\includecomment \def\verbatim{\@comment}
\NewDocumentCommand\lstnewenvironment{moomm}{\excludecomment{#1}}
\def\DefineVerbatimEnvironment#1#2#3{\excludecomment{#1}}
\NewDocumentCommand\footnote{om}{\ifmmode\else\begin{@aside}#2\end{@aside}\fi}
\let\footnotetext\footnote \let\marginpar\footnote \let\marginnote\footnote \let\thanks\footnote
\let\caption\footnote \let\title\footnote \let\author\footnote \let\date\footnote
"""

_BOOK = r"""
\def\thesection{\thechapter.\arabic{section}} \@addtoreset{equation}{chapter}
\def\theequation{\ifnum\c@chapter>0 \thechapter.\fi\arabic{equation}}
\def\appendix{\setcounter{section}{0}\@lettered{chapter}} \setcounter{secnumdepth}{2}
"""
_IEEE_MODES = "onecolumn twocolumn conference journal technote peerreview peerreviewca compsoc "
_IEEE_MODES += "comsoc transmag draft draftcls draftclsnofoot final captionsoff romanappendices"
_IEEE = "".join(
    rf"\newboolean{{CLASSOPTION{mode}}}\DeclareOption{{{mode}}}{{\CLASSOPTION{mode}true}}"
    for mode in _IEEE_MODES.split()
)
_IEEE += r"""
\ProcessOptions \newif\ifCLASSINFOpdf \CLASSINFOpdftrue \def\IEEEPARstart#1#2{#1#2}
\ifCLASSOPTIONonecolumn\else \CLASSOPTIONtwocolumntrue \fi
\ifCLASSOPTIONconference\else \CLASSOPTIONjournaltrue \fi
\ifCLASSOPTIONcompsoc\else
  \def\thesection{\Roman{section}} \def\thesubsection{\thesection-\Alph{subsection}} \fi
\NewDocumentCommand\appendix{O{}}{\@lettered{section}\stepcounter{section}\setcounter{section}{0}%
  \gdef\thesection{A}\gdef\thesubsection{\Alph{subsection}}\@titled{section}{Appendix #1}}
\def\appendices{\stepcounter{section}\@lettered{section}%
  \ifCLASSOPTIONromanappendices\gdef\thesection{\Roman{section}}\fi}
"""
_REVTEX = r"""
\def\thesection{\Roman{section}} \def\theequation{\theequation@prefix\arabic{equation}}
\def\theequation@prefix{}
\DeclareOption{eqsecnum}{\@addtoreset{equation}{section}\def\theequation@prefix{\arabic{section}.}}
\ProcessOptions
\def\appendix{\@lettered{section}\@addtoreset{equation}{section}%
  \@ifstar{\def\theequation@prefix{A.}}{\def\theequation@prefix{\thesection}}}
"""
# REVTeX moves footnotes to the bibliography, where their equations get the paper's last numbers.
_ENDNOTES = r"""
\let\@atfoot\footnote \newcounter{@body} \newcounter{@noted}
\RenewDocumentCommand\footnote{om}{\ifmmode\else\setcounter{@body}{\value{equation}}%
  \setcounter{equation}{\value{@noted}}\@atfoot{\def\theequation{note \arabic{equation}\@unsure}#2}%
  \setcounter{@noted}{\value{equation}}\setcounter{equation}{\value{@body}}\fi}
\DeclareOption{nofootinbib}{\let\footnote\@atfoot} \DeclareOption{rmp}{\let\footnote\@atfoot}
"""
_ELSEVIER = r"""
\def\appendix{\@lettered{section}\setcounter{equation}{0}\numberwithin{equation}{section}}
"""
_BY_SECTION = r"\numberwithin{equation}{section}"
_SPRINGER = r"""
\DeclareOption{numbook}{\numberwithin{equation}{section}} \ProcessOptions
\def\vec#1{\boldsymbol{#1}}
"""

_CLASSES = {
    r"(ext|scr)?(book|report|reprt)|memoir": _BOOK,
    r"(ext)?article|scrartcl|amsart|amsproc|acmart|beamer|standalone|minimal|proc": "",
    r"IEEEtran": _IEEE,
    r"revtex4": _REVTEX,
    r"revtex4-\d": _ENDNOTES + _REVTEX,
    r"elsarticle": _ELSEVIER,
}
_ABSENT_CLASSES = {
    r"llncs|svjour3": _SPRINGER,
    r"siam(art|online)\d*|siamltex": _BY_SECTION,
    r"mnras": _REVTEX,
    r"aastex\d+": r"\def\appendix{\@lettered{section}\def\theequation{\thesection\arabic{equation}}"
    r"\setcounter{equation}{0}}",
    r"ieeeconf|ieeecolor|ieeeaccess": _IEEE,
}
"""These are read from their files, where the document comes with them."""

_POWERS = "sin cos tan csc sec cot sinh cosh tanh coth arcsin arccos arctan log ln"
_PHYSICS = "".join(
    rf"\let\@{name}\{name}\RenewDocumentCommand\{name}{{o}}{{\@{name}\IfValueT{{#1}}"
    r"{\@ifnextchar({^{#1}}{[#1]}}}"
    for name in _POWERS.split()
) + "".join(
    rf"\let\@{name}\{name}\RenewDocumentCommand\{name}{{g}}"
    rf"{{\IfNoValueTF{{#1}}{{\@{name}}}{{{{\@{name}(#1)}}}}}}"
    for name in ("Re", "Im", "exp", "det", "tr", "Tr")
)


_OPTIDEF = r"\NewDocumentCommand\addConstraint{mG{}G{}}{\\ \text{subject to} \quad #1 #2 #3}"
_OPTIDEF += "".join(
    rf"\NewDocumentEnvironment{{{name}{mark}}}{{d||od<>mmmm}}"
    rf"{{{before}\begin{{{form}}} #7 {operator}_{{#4}} #5 {label}}}{{\end{{{form}}}{after}}}"
    for name, operator in (
        *(("mini", r"\min"), ("argmini", r"\arg\min")),
        *(("maxi", r"\max"), ("argmaxi", r"\arg\max")),
    )
    for mark, form, label, before, after in (
        ("", "equation", "#6", "", ""),
        ("*", "equation*", "", "", ""),
        *((mark, "align", "", r"\subequations #6", r"\endsubequations") for mark in "!e"),
    )
)
_GLOSSARIES = r"""
\NewDocumentCommand\gls{som}{\csname gls:#3\endcsname}
\let\Gls\gls \let\glspl\gls \let\Glspl\gls \let\glstext\gls \let\glsentrytext\gls
\let\glsname\gls \let\glsentryname\gls \let\acrshort\gls \let\acrlong\gls \let\acrfull\gls
\NewDocumentCommand\glssymbol{som}{\csname glssymbol:#3\endcsname} \let\glsentrysymbol\glssymbol
\NewDocumentCommand\newacronym{ommm}{\newglossaryentry{#2}{name={#3}}}
\let\newabbreviation\newacronym
\NewDocumentCommand\glsxtrnewsymbol{omm}{\newglossaryentry{#2}{name={#3}}}
\NewDocumentCommand\loadglsentries{om}{\input{#2}}
"""
_PACKAGES = {
    "physics": _PHYSICS,
    "optidef": _OPTIDEF,
    "glossaries(-extra)?": _GLOSSARIES,
    "siunitx": r"\@ifpackageloaded{physics}{}{\let\qty\undefined}",
    # Papers often come with copies of these, which change only what is built in here.
    r"ams(math|thm|symb|fonts)|mathtools|bm|natbib|cite|hyperref|cleveref|url|fancyhdr|comment"
    r"|IEEEtrantools|empheq|cases|subeqn(array)?|algorithm(ic|icx|2e)?|algpseudocode|ifthen"
    r"|etoolbox|x?color|graphic[sx]|subfig(ure)?|(sub)?caption|lineno|appendix|eso-pic": "",
}


def known(name: str, *, is_class: bool, has_file: bool) -> str | None:
    """Return what stands in for a class or a package, if anything does."""
    table = _PACKAGES if not is_class else _CLASSES if has_file else _CLASSES | _ABSENT_CLASSES
    return next((text for names, text in table.items() if re.fullmatch(names, name)), None)
