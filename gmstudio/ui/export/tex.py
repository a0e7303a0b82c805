"""Text for LaTeX: whatever a name holds, it is printed and never obeyed."""

from __future__ import annotations

import unicodedata

PRELUDE = r"""% Where pdfLaTeX lacks a character, \gmchar prints a question mark and warns.
\providecommand\gmchar[2]{\ifdefined\Umathchar#1\else\ifcsname u8:\detokenize{#1}\endcsname#1\else
  ?\PackageWarning{gmstudio}{#2 needs LuaLaTeX or XeLaTeX, and a font that has it}\fi\fi}%"""

_GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ",
        "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon "
        "varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega".split(),
        strict=True,
    )
)
_SIGNS = dict(
    zip(
        "→←↔≈≤≥≠⊥∩∪∈∅∑∏∞✓",
        "rightarrow leftarrow leftrightarrow approx leq geq neq perp cap cup in emptyset Sigma Pi infty surd".split(),
        strict=True,
    )
)
_SPELT = {
    **{character: rf"\{character}" for character in "#$%&_{}"},
    # Braces keep these from joining into ligatures, or from being read as the argument of a line break.
    **{character: f"{{{character}}}" for character in "[]-,'`*<>"},
    **{character: rf"\ensuremath{{\{name}}}" for character, name in (_GREEK | _SIGNS).items()},
    **{chr(0x2080 + digit): rf"\ensuremath{{_{digit}}}" for digit in range(10)},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    '"': r"\textquotedbl{}",
    "−": r"\ensuremath{-}",
}


def escaped(text: str) -> str:
    def spelt(character: str) -> str:
        if character in _SPELT:
            return _SPELT[character]
        if not character.isprintable():
            return " "
        return character if character.isascii() else rf"\gmchar{{{character}}}{{U+{ord(character):04X}}}"

    # An empty line needs something on it to be broken.
    return r"\\".join(
        "".join(map(spelt, line)) or r"\mbox{}" for line in unicodedata.normalize("NFC", text).split("\n")
    )
