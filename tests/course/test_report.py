from base64 import b64encode
from pathlib import Path

import pytest
from browser import chromium_page, needs_chromium
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from PIL import Image

from lab2.course.markdown import to_html
from lab2.course.report import report

EQUATIONS = [
    "Text\n| a | b |\n|---|---|\n| short |\n| $P(c|I)$ | last |",
    r"$\big\| x \big\|$",
    r"$\newcommand{\norm}[1]{\lVert #1 \rVert}$",
    r"$\DeclareMathOperator*{\argmin}{arg\,min}$",
    r"$$\argmin_j \norm{x_j} \label{e} \tag{1}$$",
    "\\begin{align}\na &= b \\\\\n- c &= d_1 * e_2 * f\n\\end{align}",
    r"\begin{eqnarray} a &<& b \end{eqnarray}",
    r"$\text{a \& b}$",
    r"\\(x^2\\)",
]


@pytest.mark.parametrize(
    ("source", "html"),
    [
        ("$a_1 * b_2 * c$", "<p>$a_1 * b_2 * c$</p>"),
        ("$a<b$", "<p>$a&lt;b$</p>"),
        ("`$HOME` is *x* `$y`", "<p><code>$HOME</code> is <em>x</em> <code>$y</code></p>"),
        ("$5\n\n*b* $6", "<p>$5</p>\n<p><em>b</em> $6</p>"),
        (r"$\text{if $a$ *is* b}$", r"<p>$\text{if $a$ *is* b}$</p>"),
        (r"\\$5 or \\$6", r"<p>\$5 or \$6</p>"),
        (r"\\[x\\]", r"<p>\[x\]</p>"),
    ],
)
def test_markdown_leaves_maths_alone(source, html):
    assert to_html(source).strip() == html


@pytest.mark.parametrize("link", ["lost.png", "https://example.com/a.png", "attachment:a", "a.txt"])
def test_a_picture_that_cannot_go_inside_is_named(here, link):
    Path("a.txt").write_text("private")
    with pytest.raises(ValueError, match=f"{link} is missing"):
        report(new_notebook(cells=[new_markdown_cell(f"![]({link})")]), here / "hw12.ipynb", "")


@needs_chromium
def test_the_report_shows_offline(here):
    Path("work").mkdir()
    for name in "work/my plot.png", "work/résumé.png", "up.png":
        Image.new("RGB", (30, 20), "red").save(name)
    attached = {"image/png": b64encode(Path("up.png").read_bytes()).decode()}
    links = "![](my%20plot.png) ![](résumé.png) ![](../up.png) ![](attachment:a%20b.png)"
    pictures = new_markdown_cell(f'{links} <img src="attachment:p.png" width=150>')
    pictures.attachments = {"p.png": attached, "a b.png": attached}
    printed = [
        new_output("stream", name="stdout", text="$x$ <b>"),
        new_output("display_data", {"text/latex": "$y$"}),
    ]
    cells = [
        new_markdown_cell("<div hidden><script>document.title = 'run'</script>"),
        *map(new_markdown_cell, EQUATIONS),
        pictures,
        new_code_cell("1", outputs=printed),
    ]
    html = report(new_notebook(cells=cells), here / "work" / "hw12.ipynb", "$me$")
    Path("report.html").write_text(html, "utf-8")
    with chromium_page() as page:
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.goto((here / "report.html").as_uri())
        page.evaluate("MathJax.startup.promise")
        assert [url for url in asked if not url.startswith(("file:", "data:"))] == []
        assert page.locator("mjx-container").count() == len(EQUATIONS) + 1
        assert page.locator("[data-mml-node=merror], [fill=red]").count() == 0
        assert page.locator("td").last.inner_text() == "last"
        widths = page.evaluate("[...document.images].map(i => i.naturalWidth && i.width)")
        assert widths == [30, 30, 30, 30, 150]
        text = page.inner_text("body")
        assert page.title() == "$me$" and "$me$" in text and "$x$ <b>" in text
        assert page.evaluate("document.body.offsetHeight") < 1000
