"""Turn an executed notebook into one HTML file that needs no network."""

import mimetypes
from base64 import b64encode
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup
from nbconvert import HTMLExporter
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from pygments.formatters import HtmlFormatter

from .markdown import to_html
from .stamps import tagged

STYLE = """
body {font: 16px/1.5 Georgia, serif; max-width: 52em; margin: 2em auto; padding: 0 1em}
img, mjx-container > svg {max-width: 100%}
img:not([height]), .output img {height: auto}
pre {font-size: 12px; line-height: 1.35; white-space: pre-wrap; overflow-wrap: anywhere}
.input pre {background: #f5f5f5; padding: 0.6em}
table {border-collapse: collapse} td, th {border: 1px solid #bbb; padding: 0.2em 0.6em}
blockquote {border-left: 4px solid #ddd; margin-left: 0; padding-left: 1em}
@page {margin: 18mm}
@media print {
  body {margin: 0; max-width: none; font-size: 11pt}
  pre {font-size: 7.4pt}
  img {max-height: 23cm; object-fit: contain}
  img, tr, mjx-container {break-inside: avoid} h1, h2, h3, .question {break-after: avoid}
}
"""
# JupyterLab's own settings. The menu would fetch more of MathJax from the web.
MATHJAX = r"""
MathJax = {
  tex: {inlineMath: [["$", "$"], ["\\(", "\\)"]], processEscapes: true},
  options: {enableMenu: false}
};
"""
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


def _picture(address: str, cell: Any, folder: Path) -> str:
    """Return an attached or linked picture as a data address."""
    if address.startswith("attachment:"):
        attached = {unquote(name): data for name, data in cell.get("attachments", {}).items()}
        for kind, data in attached.get(unquote(address.removeprefix("attachment:")), {}).items():
            return f"data:{kind};base64,{data}"
    else:
        link = urlsplit(address)
        file, kind = folder / unquote(link.path), mimetypes.guess_type(link.path)[0] or ""
        if not link.netloc and kind.startswith("image/") and file.is_file():
            return f"data:{kind};base64,{b64encode(file.read_bytes()).decode()}"
    raise ValueError(f"{unquote(address)} is missing or on the web. Save it beside the notebook.")


def _section(cell: Any, folder: Path, exporter: HTMLExporter) -> str:
    """Return one cell's HTML, with its tags closed and its pictures inside."""
    if cell.cell_type == "code":
        html = exporter.from_notebook_node(new_notebook(cells=[cell]))[0] if cell.source else ""
    else:
        html = (
            to_html(cell.source) if cell.cell_type == "markdown" else f"<pre>{escape(cell.source)}"
        )
    section = BeautifulSoup(html, "html.parser")
    for unwanted in section(["script", "style"] if cell.cell_type == "markdown" else "script"):
        unwanted.decompose()
    for picture in section("img", src=True):
        if not (address := str(picture["src"])).startswith("data:"):
            picture["src"] = _picture(address, cell, folder)
    kind = "question" if tagged(cell, "question") else cell.cell_type
    return f'<section class="{kind}">{section}</section>'


def report(notebook: Any, path: Path, author: str, code: str = "") -> str:
    """Return the HTML, with `code` as its appendix.

    Pictures that the text links to, from the folder of `path`, go inside.
    """
    exporter = HTMLExporter(
        template_name="basic",
        filters={"markdown2html": to_html},
        exclude_input_prompt=True,
        exclude_output_prompt=True,
    )
    exporter.log.setLevel("ERROR")  # it would warn that plots have no alternative text
    sections, appendix = [], [new_markdown_cell("## Appendix: lab2.py"), new_code_cell(code)]
    for cell in notebook.cells + appendix * bool(code):
        try:
            sections.append(_section(cell, path.parent, exporter))
        except ValueError as error:
            raise ValueError(f"{path.name} cannot go in the report: {error}") from None
    style = STYLE + HtmlFormatter().get_style_defs([".highlight", "pre code"])
    engine = files("mathjax").joinpath("static/mathjax/es5/tex-svg-full.js").read_text("utf-8")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        f"<title>{escape(author)}</title><style>{style}</style></head>\n"
        f'<body><p class="mathjax_ignore"><b>{escape(author)}</b></p>{"".join(sections)}\n'
        f"<script>{MATHJAX}</script><script>{engine}</script></body></html>\n"
    )
