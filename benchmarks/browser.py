"""Driving the lab's page in headless Chromium. The tests use this too."""

import threading
from contextlib import contextmanager
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from simmel.lab.server import Server

CHROMIUM, DRIVER = Path("/usr/bin/chromium"), Path("/usr/bin/chromedriver")
MISSING = None if CHROMIUM.exists() and DRIVER.exists() else "needs Debian's packages chromium and chromium-driver"
_FLAGS = ["--headless=new", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--no-proxy-server"]
_OFFLINE = ["--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@contextmanager
def serving(model=None):
    with Server(0, model) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = str(CHROMIUM)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in [*_FLAGS, *_OFFLINE, "--window-size=1440,990"]:
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(str(DRIVER)))


class Page:
    def __init__(self, driver, url):
        self.driver = driver
        driver.get(url)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def text(self, selector):
        return self.find(selector).get_attribute("textContent")

    def until(self, condition):
        """The wait is long because kernels may be compiling."""
        return WebDriverWait(self.driver, 300, 0.05).until(lambda _: condition())

    def settle(self):
        self.until(lambda: self.find("body").get_attribute("data-busy") == "false")

    def open(self, example):
        self.find("#browse").click()
        self.find(f'[data-example="{example}"]').click()
        self.settle()

    def click(self, selector):
        self.find(selector).click()
        self.settle()

    def chain(self):
        return webdriver.ActionChains(self.driver, duration=0)

    def drag(self, selector, *offsets):
        actions = self.chain().click_and_hold(self.find(selector))
        for offset in offsets:
            actions.move_by_offset(*offset)
        actions.release().perform()
        self.settle()

    def press(self, selector, *keys):
        self.driver.execute_script("arguments[0].focus()", self.find(selector))
        self.chain().send_keys(*keys).perform()
        self.settle()
