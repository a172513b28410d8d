"""Turn an executed notebook into one HTML file that needs no network."""

import re
from base64 import b64encode
from copy import deepcopy
from html import escape
from pathlib import Path
from typing import Any

import ziamath
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from pygments.formatters import HtmlFormatter

STYLE = """
body {font: 16px/1.5 Georgia, serif; max-width: 52em; margin: 2em auto; padding: 0 1em}
img {max-width: 100%; height: auto}
pre {font-size: 12px; line-height: 1.35; white-space: pre-wrap; overflow-wrap: anywhere}
.input pre {background: #f5f5f5; padding: 0.6em}
.formula {display: block; margin: 1em auto}
table {border-collapse: collapse} td, th {border: 1px solid #bbb; padding: 0.2em 0.6em}
.anchor-link {display: none}
@page {margin: 18mm}
@media print {
  body {margin: 0; max-width: none; font-size: 11pt}
  img, pre, table {break-inside: avoid} h1, h2, h3 {break-after: avoid}
}
"""


class _OfflineMath(IPythonRenderer):
    """Draws equations now, as SVG, where nbconvert would leave them to a script on the web."""

    def _drawn(self, tex: str, inline: bool) -> str:
        try:
            math = ziamath.Latex(
                tex.replace(r"\operatorname*", r"\operatorname"), size=16, inline=inline
            )
            svg = b64encode(math.svg().encode()).decode()
        except Exception as error:
            raise ValueError(f"the equation {tex.strip()} cannot be drawn ({error!r})") from None
        look = (
            f'style="vertical-align: {math.getyofst() - 1:.1f}px"' if inline else 'class="formula"'
        )
        return f'<img {look} alt="{escape(tex)}" src="data:image/svg+xml;base64,{svg}">'

    def inline_math(self, body: str) -> str:
        return self._drawn(body, True)

    def block_math(self, body: str) -> str:
        return self._drawn(body, False)

    def latex_environment(self, name: str, body: str) -> str:
        return self._drawn(
            body if name.startswith("equation") else rf"\begin{{{name}}}{body}\end{{{name}}}", False
        )


def report(notebook: Any, path: Path, author: str) -> str:
    """Return the HTML. Pictures that the text links to, from the folder of `path`, go inside."""
    sections = []
    attachments: dict[str, Any] = {}

    def markdown(source: str) -> str:
        renderer = _OfflineMath(
            escape=False, embed_images=True, path=str(path.parent), attachments=attachments
        )
        return str(MarkdownWithMath(renderer=renderer).render(source))

    exporter = HTMLExporter(
        template_name="basic",
        filters={"markdown2html": markdown},
        exclude_input_prompt=True,
        exclude_output_prompt=True,
    )
    exporter.log.setLevel("ERROR")  # it would warn that plots have no alternative text
    for number, cell in enumerate(deepcopy(notebook.cells), 1):
        attachments = cell.get("attachments", {})
        for data in (output.get("data", {}) for output in cell.get("outputs", [])):
            if "text/latex" in data:
                data["text/markdown"] = data.pop("text/latex")
        try:
            html = exporter.from_notebook_node(type(notebook)({**notebook, "cells": [cell]}))[0]
            if link := re.search(
                r"""<(?:img|script|iframe)\b[^>]*\ssrc=["'](?!data:)([^"']*)""", html
            ):
                raise ValueError(f"{link[1]} is missing or on the web. Save it beside the notebook")
        except ValueError as error:
            raise ValueError(
                f"Cell {number} of {path.name} cannot go in the report: {error}."
            ) from None
        sections.append(html)
    style = STYLE + HtmlFormatter().get_style_defs(".highlight")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f"<title>{escape(author)}</title><style>{style}</style></head>\n"
        f"<body><p><b>{escape(author)}</b></p>{''.join(sections)}</body></html>\n"
    )
