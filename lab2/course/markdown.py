"""Render a Markdown cell as JupyterLab does: the maths is set aside first, and left to MathJax."""

import re
from html import escape

from markdown_it import MarkdownIt
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

# One step inside an equation. It cannot cross a blank line, and a $ in braces does not end it.
_STEP = r"(?:\\.|\{(?:[^{}\\\n]|\\.|\{[^{}\n]*\})*\}|(?!\n[ \t]*\n)[^\\])"
_PIECES = re.compile(
    rf"""
      ^[ ]{{0,3}}(?P<fence>`{{3,}}|~{{3,}}).*?^[ ]{{0,3}}(?P=fence)  # code, where $ is only $
    | (?P<ticks>`+)[^`\n][^\n]*?(?P=ticks)
    | (?P<maths>
          \$\$ (?>{_STEP})+? \$\$
        | \$ (?>{_STEP})+? \$
        | \\begin\{{(?P<name>[a-zA-Z]+\*?)\}} (?>{_STEP})*? \\end\{{(?P=name)\}}
      )
    | \\(?P<bracketed> \\\( (?>{_STEP})*? \\\\\) | \\\[ (?>{_STEP})*? \\\\\] )
    | \\+\$  # an escaped dollar opens nothing
    """,
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)


def _highlight(code: str, language: str, _: str) -> str:
    try:
        return str(highlight(code, get_lexer_by_name(language), HtmlFormatter(nowrap=True)))
    except ClassNotFound:
        return ""  # plain text


_render = MarkdownIt("js-default", {"html": True, "highlight": _highlight}).render


def to_html(source: str) -> str:
    """Return the HTML, with each equation as it was typed."""
    equations = []

    def set_aside(piece: re.Match[str]) -> str:
        if tex := piece["bracketed"]:  # typed as \\( ... \\), for MathJax's \( ... \)
            equations.append(tex[:-2] + tex[-1])
        elif piece["maths"]:
            equations.append(piece["maths"])
        else:
            return piece[0]
        return f"@@{len(equations) - 1}@@"

    def put_back(place: re.Match[str]) -> str:
        return escape(equations[int(place[1])]) if int(place[1]) < len(equations) else place[0]

    return re.sub(r"@@(\d+)@@", put_back, str(_render(_PIECES.sub(set_aside, source))))
