import pandas as pd
import pytest
from playwright.sync_api import expect


@pytest.fixture
def page(browser, server):
    """The open page. The test fails if it logs, throws, runs markup or requests another origin."""
    problems, origin = [], str(server.client.base_url)
    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        expect.set_options(timeout=60_000)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", lambda sent: sent.url.startswith(origin) or problems.append(sent.url))
        page.goto(str(server.url))
        expect(page.locator("body")).to_have_attribute("aria-busy", "false")
        yield page
        assert page.locator("img").count() == 0
        assert page.evaluate("window.injected") is None
    assert problems == []


def get_coder_labels(study, coder):
    return study.export_labels().query("coder == @coder")


def test_cell_leads_to_its_posts_as_text(page, markup_study, markup):
    target = "<b>bold</b> & co"
    passages = markup_study.get_passages(target, 2, include_unscored=True)
    page.locator("#map-table tr", has_text=target).locator("td a").nth(1).click()
    expect(page.locator(".post-text")).to_have_count(len(passages))
    texts = page.locator(".post-text").all_text_contents()
    assert sorted(texts) == sorted(passages["text"])
    assert all(text.endswith(markup) for text in texts)

    page.fill("[name=search]", "no-such-word")
    expect(page.locator("#post-count")).to_have_text("0 mentions")
    page.reload()
    expect(page.locator("[name=search]")).to_have_value("no-such-word")
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_keyboard_labels_skip_undo_and_validation(page, markup_study, markup):
    page.click("nav >> text=Label")
    expect(page.locator("#coder")).to_be_focused()
    page.keyboard.type("Fans\n")  # Every letter is a shortcut, which must not fire in a field.
    progress = page.locator("#label-progress")
    expect(progress).to_have_text("0 labelled, 0 skipped")
    expect(page.locator("#label-text")).to_contain_text(markup)
    for key, labelled_count, skipped_count in [
        *(("f", 1, 0), ("a", 2, 0), ("u", 1, 0), ("n", 2, 0), ("s", 2, 1)),
        *(("A", count, 1) for count in range(3, 8)),
    ]:
        page.keyboard.press(key)
        expect(progress).to_have_text(f"{labelled_count} labelled, {skipped_count} skipped")
    page.reload()
    expect(progress).to_have_text("7 labelled, 1 skipped")

    labels = get_coder_labels(markup_study, "fans")
    assert labels["label"].tolist() == ["favor", "none", *["against"] * 5]
    assert labels["passage_id"].tolist() == markup_study.to_label(8)["id"].drop(2).tolist()
    page.click("nav >> text=Validation")
    expect(page.locator("#validation-result")).to_contain_text("random sample: 7.")
    expect(page.locator("#validation-result h2").first).to_have_text("Confusion matrix")


def test_label_on_a_browsed_post_is_exported_as_picked(page, markup_study):
    page.fill("#coder", "Reader")
    page.keyboard.press("Enter")
    page.click("nav >> text=Posts")
    button = page.locator("article").first.get_by_role("button", name="against")
    button.click()
    expect(button).to_have_attribute("aria-pressed", "true")
    with page.expect_download() as download:
        page.click("#export")
    exported = pd.read_csv(download.value.path()).query("coder == 'reader'")
    assert exported[["label", "selection"]].to_numpy().tolist() == [["against", "picked"]]
    button.click()
    expect(button).to_have_attribute("aria-pressed", "false")
    assert get_coder_labels(markup_study, "reader").empty
