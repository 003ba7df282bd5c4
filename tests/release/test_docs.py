import sys

import pytest

from meantime.emulator import Emulator, Script
from tests.release import manual

# What the pages tell their reader to set.
SETTINGS = {"VOICE_SECRET": "s" * 32, "TWILIO_AUTH_TOKEN": "t" * 32, "GEMINI_API_KEY": "dummy"}
SETTINGS["WEBHOOK_SECRET"] = f"whsec_{'w' * 32}"


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture
async def run_page(run):
    """Each page has a process, since an example may set up telemetry or an event loop."""
    async with Emulator(Script()) as emulator:
        yield lambda page: run(
            page,
            program=(sys.executable, manual.__file__),
            GOOGLE_GEMINI_BASE_URL=emulator.base_url,
            **SETTINGS,
        )


@pytest.mark.slow
@each([page for page in manual.PAGES if manual.python_blocks(page)])
async def test_every_python_block_runs(page, run_page):
    result = await run_page(page)
    assert result.code == 0, result.err


async def test_blocks_share_names_and_a_fragment_fails_with_its_line(run_page, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "```python\nimport asyncio\n```\n\n"
        "```python\nprint(await asyncio.sleep(0, 'awaited'))\n```\n\n"
        "- In a list:\n\n  ```python\n  speaker.play()\n  ```\n"
    )
    result = await run_page(page)
    assert (result.code, result.out) == (1, "awaited\n")
    assert 'page.md", line 12' in result.err
    assert "NameError" in result.err


@each(manual.PAGES)
def test_relative_links_resolve(page):
    assert manual.broken_links(page) == []


def test_a_missing_file_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# `meantime call` [AGENT]\n\n```sh\n# comment\n```\n\n"
        "[a](#meantime-call-agent) [b](page.md#comment) ![c](gone.png) [d](https://shop.example)\n"
    )
    assert manual.broken_links(page) == ["page.md#comment", "gone.png"]


def test_the_readme_links_to_every_page():
    readme, *pages = manual.PAGES
    linked = {file for file, _ in manual.relative_links(readme)}
    assert [page.name for page in pages if page.resolve() not in linked] == []
