"""The report as a browser shows it."""

import os
import re
import shutil
import subprocess

import pytest
from report_size import Data, Model

from foldwise.report import write_report
from foldwise.tables import build_table

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PHONE = {"width": 390, "height": 800}
OPEN_ALL = "document.querySelectorAll('details').forEach(part => part.open = true)"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            tmp_path_factory.mktemp("profile"),
            executable_path=chromium,
            headless=True,
            args=FLAGS,
            chromium_sandbox=os.geteuid() != 0,
            viewport=PHONE,
        )
        yield context
        context.close()


@pytest.fixture
def page(browser, awkward):
    page = browser.new_page()
    page.requested, page.complaints = [], []
    page.on("request", lambda request: page.requested.append(request.url))
    page.on("console", lambda message: page.complaints.append(message.text))
    page.on("pageerror", lambda error: page.complaints.append(str(error)))
    page.goto((awkward.out / "report.html").as_uri())
    yield page
    page.close()


def test_it_asks_for_nothing_and_gives_no_error(page):
    page.evaluate(OPEN_ALL)
    page.screenshot()
    assert page.requested == [page.url]
    assert page.complaints == []
    assert page.locator("script, img, iframe, object, [src]").count() == 0
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(element => element.id)")
    assert len(ids) == len(set(ids))


def test_names_show_as_text(page, names):
    page.evaluate(OPEN_ALL)

    def texts(selector):
        return set(page.locator(selector).all_text_contents())

    assert set(names[:3]) <= texts("summary h3")  # datasets
    assert set(names) <= texts("th") & texts("td")  # classes
    assert {*names[:5], "actual <b>$y$"} <= texts("svg text")  # models and the target
    assert any(name in tree for name in names for tree in texts("pre"))


@pytest.mark.parametrize("font", ["Arial", "DejaVu Sans"])
def test_it_fits_a_phone(page, font):
    page.add_style_tag(content=f"body, svg {{ font-family: '{font}', sans-serif }}")
    page.evaluate(OPEN_ALL)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    labels = page.evaluate(
        """[...document.querySelectorAll('svg text')].map(text => {
            const own = text.getBoundingClientRect()
            const plot = text.ownerSVGElement.getBoundingClientRect()
            const size = parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a
            const spill = Math.max(plot.left - own.left, own.right - plot.right,
                                   plot.top - own.top, own.bottom - plot.bottom)
            return {text: text.textContent, size, spill}
        })"""
    )
    assert len(labels) > 100
    assert [label for label in labels if label["size"] < 11 or label["spill"] > 1] == []


def test_folded_parts_are_open_in_print(page):
    shown = "[...document.querySelectorAll('details table')].map(table => table.checkVisibility())"
    assert set(page.evaluate(shown)) == {False}
    page.emulate_media(media="print")
    assert set(page.evaluate(shown)) == {True}


CLIPPED = """[...document.querySelectorAll('td')].filter(cell => {
    const range = document.createRange()
    range.selectNodeContents(cell)
    const text = range.getBoundingClientRect(), box = cell.getBoundingClientRect()
    const frame = cell.closest('.scroll').getBoundingClientRect()
    const overhang = cell.querySelector('sup') ? 14 : 1
    return text.width && (text.right > Math.min(box.right + overhang, frame.right + 1)
                          || text.left < frame.left - 1)
}).map(cell => cell.textContent)"""


@pytest.mark.parametrize("font", ["Arial", "DejaVu Sans"])
def test_no_cell_is_clipped_on_a_phone(page, reported, font):
    plain = reported({"d": Data(100, "abcdefg")}, {"naive_bayes": Model(), "forest": Model(0.5)})
    for address in (page.url, (plain.out / "report.html").as_uri()):
        page.goto(address)
        page.add_style_tag(content=f"body {{ font-family: '{font}', sans-serif }}")
        page.evaluate(OPEN_ALL)
        assert page.locator("td:visible").count() > 100
        assert page.evaluate(CLIPPED) == []
    pair = page.locator("table", has_text="Lead of A").locator("tbody tr").first
    assert {"forest", "naive_bayes"} <= set(re.findall(r"\w+", pair.inner_text()))


def test_every_link_leads_to_its_section(page):
    links = page.evaluate("[...document.links].map(link => link.hash)")
    assert len(links) > 5
    assert all(page.locator(link).count() == 1 for link in links)
    page.click("a[href='#dataset-2']")
    opened = page.evaluate("[...document.querySelectorAll('details[open] > [id]')].map(e => e.id)")
    assert opened == ["dataset-2"]


def test_long_tables_print_with_their_headers_and_leave_no_page_empty(browser, reported, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    results = reported({"d": Data(100)}, {"m": Model()})
    names = [f"column_{n:02d}" for n in range(60)]
    common = {"dataset": "d", "model": "m", "coefficient": 1.5, "penalty": "none"}
    table = build_table("coefficients", [common | {"column": name} for name in names])
    write_report({**results.tables, "coefficients": table}, results.run, results.out)
    page = browser.new_page()
    page.goto((results.out / "report.html").as_uri())
    page.pdf(path=tmp_path / "report.pdf")
    page.close()
    text = subprocess.check_output(
        ["pdftotext", "-layout", tmp_path / "report.pdf", "-"], text=True
    )
    sheets = text.split("\f")[:-1]
    assert re.findall(r"column_\d+", text) == names  # a row that is cut stands on two pages
    assert all(re.search("Column +Coefficient", sheet) for sheet in sheets if "column_" in sheet)
    assert min(len(sheet.split()) for sheet in sheets[:-1]) > 60
