import pytest


@pytest.fixture
async def open_page():
    """Each page shares nothing with the last. A script error or CSP breach fails the test."""
    # Here, so that a quick run does not import Playwright.
    from tests.system.browser.support import SPEAKER, chromium

    faults = []

    async def open_page(url, **options):
        page = await browser.new_page(**options)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        await page.add_init_script(path=SPEAKER)
        await page.goto(url)
        return page

    async with chromium("--deny-permission-prompts") as browser:
        yield open_page
    assert not faults
