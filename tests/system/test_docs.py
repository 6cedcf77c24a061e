import re
import subprocess

from programs import ROOT


def test_the_settings_page_is_current():
    page = subprocess.run(
        [ROOT / "scripts/settings-page"], capture_output=True, text=True, check=True
    )
    assert page.stdout == (ROOT / "docs/settings.md").read_text(), (
        "run: scripts/settings-page > docs/settings.md"
    )


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_to_files_and_headings():
    links = [
        (page.parent / file if file else page, anchor)
        for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
        for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text())
    ]
    assert links
    assert [file for file, _ in links if not file.exists()] == []
    assert [(file, name) for file, name in links if name and name not in anchors(file)] == []
