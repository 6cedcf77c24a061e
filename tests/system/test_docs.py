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


def test_links_lead_to_files():
    links = [
        (page, target)
        for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
        for target in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text())
    ]
    assert links
    assert [link for link in links if not (link[0].parent / link[1]).exists()] == []
