"""The page, used in Chromium as a person would use it."""

import json
import threading

from selenium.webdriver import Keys

import simmel


def shown(page):
    """The names in the page's Python, once it has run."""
    exec(page.text("#python"), names := {})
    return names


def test_a_ball_is_dragged_thrown_and_taken_out(page, tmp_path):
    page.open("chain")
    assert page.text("#sentence") == simmel.explain(simmel.example("chain"), definition="words").sentence
    page.drag("[data-thing=B]", (10, 0), (10, -4))
    page.drag("[data-arrow=B]", (-15, 0))
    page.click("[data-thing=A]")
    names = shown(page)
    ball = names["model"].description.bodies["B"]
    assert ball.position[0] > 750 and ball.position[1] > 438 and ball.velocity[0] < -235
    assert page.text("#number") == f"{simmel.counterfactual(names['model'], remove='A').probability:.3f}"
    assert page.text("[data-cause=B] b") == f"{names['causes']['B']['score']:.0f}"

    page.driver.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    page.find("#save").click()
    page.until((saved := tmp_path / "chain.toml").exists)
    page.until(saved.read_text)
    assert simmel.load(saved).description == names["model"].description

    page.driver.execute_cdp_cmd(
        "Browser.grantPermissions", {"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]}
    )
    page.find("#copy").click()
    page.until(lambda: page.text("#copy") == "Copied")
    assert page.driver.execute_script("return navigator.clipboard.readText()") == page.text("#python")


def test_a_ball_in_a_wall_is_an_error_that_loses_nothing(page):
    page.open("chain")
    page.press("[data-thing=E]", Keys.UP, Keys.UP)
    before, ball, wall = page.text("#python"), page.find("[data-thing=A]").rect, page.find("[data-thing=top]").rect
    page.drag("[data-thing=A]", (0, int(wall["y"] + wall["height"] / 2 - ball["y"] - ball["height"] / 2)))
    assert page.find("#error").is_displayed() and "top" in page.text("#error p")
    assert "blamed" in page.find("[data-thing=A]").get_attribute("class") and not page.find("#copy").is_enabled()
    page.click("#take-back")
    assert not page.find("#error").is_displayed() and page.text("#python") == before
    assert shown(page)["model"].description.bodies["E"].position[1] > 340


def test_the_view_is_zoomed_and_time_is_scrubbed_and_played(page):
    page.open("chain")
    start = page.find("[data-thing=E]").rect["x"]
    width = page.find("[data-thing=E]").rect["width"]
    page.find('[title="Zoom in"]').click()
    assert page.find("[data-thing=E]").rect["width"] > 1.2 * width
    page.find('[title="Fit the scene"]').click()
    page.press("#time", Keys.END, Keys.LEFT * 4)
    assert page.text("#clock") == "4.41 s" and page.find("[data-thing=E]").rect["x"] < start - 100
    page.find("#play").click()
    page.until(lambda: page.text("#clock") == "4.50 s")


def test_it_says_when_kernels_compile_and_does_not_wait_for_a_stale_answer(page, server, monkeypatch):
    page.open("fire")
    answer, compiled = server.lab.routes["/api/answer"], threading.Event()

    def held(request):
        if not request["see"].get("oxygen"):
            compiled.wait(300)
        return answer(request)

    monkeypatch.setitem(server.lab.routes, "/api/answer", held)
    monkeypatch.setitem(server.lab.routes, "/api/status", lambda _: {"compiling": not compiled.is_set()})
    page.find("[data-variable=sprinkler] [data-state=false]").click()
    page.until(lambda: "Compiling" in page.text("#status"))
    page.click("[data-variable=oxygen] [data-state=true]")
    compiled.set()
    page.click("[data-variable=match] [data-state=true]")
    assert (page.text("#number"), page.text("#status")) == ("0.90", "")


def test_seeing_and_setting_look_and_work_differently(page):
    page.open("sprinkler")
    card, edge, cause = "[data-variable=sprinkler]", '[data-edge="dry_spell>sprinkler"]', "[data-variable=dry_spell]"
    page.click(f"{card} [data-state=true]")
    assert (page.text(f"{card} em"), page.text(f"{cause} [data-state=true] b")) == ("seen", "0.92")
    assert not page.find(f"{edge} .snip").is_displayed()
    page.find("#mode-set").click()
    page.press(f"{card} [data-state=true]", Keys.ENTER)
    assert (page.text(f"{card} em"), page.text(f"{cause} [data-state=true] b")) == ("set", "0.40")
    assert page.find(f"{edge} .snip").is_displayed()


def test_a_path_is_drawn_and_the_posterior_follows(page):
    page.open("wall")
    page.click("#clear")
    cell = round(page.find(".floor").rect["width"] / 9)
    page.drag(".agent", (-cell, 0), (-cell, 0), (-cell, 0), (cell, 0))
    page.press("#map", Keys.UP, Keys.UP, Keys.RIGHT, Keys.BACKSPACE)  # the second step up is into the wall
    expected = simmel.infer(simmel.example("wall"), path="left left up")
    assert shown(page)["answer"].posterior == expected.posterior
    assert page.text("[data-value=B] b") == f"{expected.posterior['goal']['B']:.2f}"
    page.press("#time", Keys.HOME)
    assert page.text("[data-value=B] b") == "0.33"


def test_a_door_is_unlocked_on_the_way(page):
    page.open("wasted-key")
    page.click("#clear")
    page.press("#map", Keys.RIGHT * 4)
    assert "'right right unlock-right right right'" in page.text("#python")


def test_an_uploads_text_stays_text_and_a_bad_one_changes_nothing(page, tmp_path):
    markup = "<img src=x onerror=alert(1)>"
    content = {"kind": "net", "description": markup, "variables": {"A": {"p": {markup: 0.25, "no": 0.75}}}}
    (good := tmp_path / "mine.json").write_text(json.dumps(content))
    page.find("#file").send_keys(str(good))
    page.until(lambda: page.text("#name") == "mine")
    page.click("[data-variable=A] [data-state]")
    assert page.text("#description") == markup and markup in page.text("#answer .question")
    assert not page.driver.find_elements("css selector", "main img")
    (bad := tmp_path / "bad.toml").write_text('kind = "nett"')
    page.find("#file").send_keys(str(bad))
    page.until(page.find("#error").is_displayed)
    assert "did you mean 'net'" in page.text("#error p") and page.text("[data-variable=A] em") == "seen"


def test_another_kind_shows_the_librarys_picture(page):
    page.open("pot")
    assert page.until(lambda: page.find("#stage img").get_property("naturalWidth")) > 300
    assert page.text("#answer .question") == shown(page)["answer"].sheet().title
