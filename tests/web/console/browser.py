"""The console as a person reaches it: in Chromium, or over plain HTTP."""

import html
import re
import shutil
from contextlib import contextmanager

import httpx
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

DESKTOP = {"width": 1440, "height": 900}
PHONE = {"width": 390, "height": 844}
TIMEOUT = 60_000  # milliseconds
_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")


@contextmanager
def launched(give_up):
    """The machine's own Chromium."""
    path = next(filter(None, map(shutil.which, _NAMES)), None)
    if path is None:
        give_up(f"No browser: none of {', '.join(_NAMES)} is on PATH.")
    expect.set_options(timeout=TIMEOUT)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


class Visitor(httpx.Client):
    """Keeps cookies and follows redirects, as a browser without scripts would."""

    def __init__(self, url):
        super().__init__(base_url=url, follow_redirects=True, timeout=90, trust_env=False, verify=False)

    def sign_in(self, key, **more):
        return self.submit("/console/sign-in", "/console/sign-in", key=key, **more)

    def submit(self, page, action, /, files=None, **fields):
        """Opens the page, and sends its form for `action` with its hidden fields and these."""
        return self.post(action, data=self.hidden(page, action) | fields, files=files)

    def hidden(self, page, action):
        text = self.get(page).text
        form = re.search(rf'<form method="post" action="{re.escape(action)}".*?</form>', text, re.DOTALL)
        assert form, f"{page} has no form for {action}:\n{words(text)}"
        found = re.findall(r'<input type="hidden" name="([^"]+)" value="([^"]*)"', form[0])
        return {name: html.unescape(value) for name, value in found}


class Window:
    """One person's browser, with cookies of its own."""

    def __init__(self, browser, caller, signed_in=True, viewport=DESKTOP, elsewhere=None, **options):
        """`elsewhere` is one other address that its pages may lead to."""
        self.url, self.faults = str(caller.base_url).rstrip("/"), []
        self.known = (self.url, elsewhere or self.url)
        self.context = browser.new_context(base_url=self.url, viewport=viewport, **options)
        self.context.set_default_timeout(TIMEOUT)
        if signed_in:
            with Visitor(self.url) as visitor:
                visitor.sign_in(caller.key).raise_for_status()
                session = {"name": "lockgate_session", "value": visitor.cookies["lockgate_session"]}
            self.context.add_cookies([session | {"domain": caller.base_url.host, "path": "/console"}])
        self.page = self.context.new_page()
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("console", self._logged)
        self.page.on("request", self._asked)

    def close(self):
        self.context.close()

    def _logged(self, message):
        if "Content Security Policy" in message.text:
            self.faults.append(message.text)

    def _asked(self, request):
        if request.url.startswith("http") and not request.url.startswith(self.known):
            self.faults.append(f"asked for {request.url}")


def words(markup):
    """What a page says, on one line."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", getattr(markup, "text", markup))).split())


def accessibility_faults(page, *only):
    """What axe finds, of any severity, and whether the page is wider than its window. `only` names rules."""
    page.wait_for_load_state()  # a click returns before the next page has its end and its stylesheets
    # Axe would fetch the stylesheets again, which the content security policy forbids.
    options = {"resultTypes": ["violations"], "preload": False, "iframes": False}
    options |= {"runOnly": list(only)} if only else {}
    found = Axe().run(page, options=options).response["violations"]
    faults = [f"{page.url}: {fault['id']}: {node['html'][:200]}" for fault in found for node in fault["nodes"]]
    if page.evaluate("() => document.documentElement.scrollWidth > innerWidth"):
        faults.append(f"{page.url}: it scrolls sideways")
    return faults


def wait_for_pages(page):
    """Returns the number of the documents' pages, once the first is drawn."""
    page.locator(".page img").first.evaluate("image => image.decode()")
    return page.locator(".page img").count()
