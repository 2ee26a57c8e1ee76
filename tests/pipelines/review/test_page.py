import stat

import pytest

import morphset
from tests.helpers import build_here, read_rows, write_rows

NOTE = '=mend the "left" ear, <i>please</i>'


@pytest.fixture
def tab(browser):
    """A browser tab that must ask for nothing outside its page, and raise no error."""
    tab = browser.new_context().new_page()
    trouble = []
    tab.on("request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or trouble.append(request))
    tab.on("pageerror", lambda error: trouble.append(error))
    tab.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    yield tab
    assert trouble == []


def shown(tab):
    return tab.locator("#stage img:visible")


def test_a_review_from_the_keyboard_to_the_records(tab, reviewed, table, tmp_path):
    page = morphset.review(reviewed, tmp_path / "review.html")
    assert (page.pairs, page.morphs, page.photos) == (4, 8, 2)
    assert stat.S_IMODE(page.file.stat().st_mode) == 0o600
    assert [(handout.kind, handout.path) for handout in morphset.handouts(reviewed)] == [("review page", page.file)]
    tab.goto(page.file.as_uri())
    assert tab.title() == "Review of </script><b>ours"

    seen = [shown(tab).get_attribute("alt")]
    for _ in range(3):
        tab.keyboard.press("f")
        seen.append(shown(tab).get_attribute("alt"))
    assert seen == ["morph", "document holder", "morph", "hidden identity"]
    assert shown(tab).evaluate("img => img.decode().then(() => img.naturalWidth)") == 413
    whole = shown(tab).bounding_box()["width"]
    tab.keyboard.press("z")
    assert shown(tab).bounding_box()["width"] > 2 * whole

    ids = []
    for keys in ("a", "r", "e"):
        ids.append(tab.inner_text("#facts .quiet")[:16])
        tab.keyboard.press(keys)
    tab.keyboard.type(NOTE + "\n")
    tab.keyboard.type("ru")
    tab.click("[data-tab=photos]")
    assert "in shadow" in tab.inner_text("#facts")
    tab.keyboard.press("a")
    tab.click("[data-tab=pairs]")
    tab.fill("#place", "3")
    tab.keyboard.press("Enter")
    tab.locator("#pairs button").first.click()

    tab.reload()
    assert "New pair" in tab.inner_text("#pairs")
    tab.click("#save")
    assert "Enter your name" in tab.inner_text("#message")
    tab.keyboard.type("Zoë")
    with tab.expect_download() as download:
        tab.click("#save")
    download.value.save_as(tmp_path / "decisions.csv")
    assert morphset.import_files(reviewed, tmp_path / "decisions.csv").added == 5

    after = morphset.Dataset.open(reviewed.root)
    reviews = [next(review for review in after.by_id[name].reviews if review.about == "morph") for name in ids]
    assert [(review.decision, review.reviewer, review.note) for review in reviews] == [
        ("accept", "Zoë", ""),
        ("reject", "Zoë", ""),
        ("retouch", "Zoë", NOTE),
    ]
    build_here(table, reviewed.root)
    tab.goto(morphset.review(reviewed, tmp_path / "again.html").file.as_uri())
    tab.click("[data-tab=photos]")
    tab.keyboard.press("ArrowLeft")
    assert tab.inner_text("#decision") == "Accepted by Zoë"


def test_the_page_leaves_off_those_who_may_not_be_published(reviewed, table, tmp_path):
    rows = [[*row.values(), "no" if row["subject"] == "009" else "yes"] for row in read_rows(table)]
    build_here(write_rows(tmp_path / "t.csv", [("subject", "path", "role", "publish"), *rows]), reviewed.root)
    page = morphset.review(reviewed, tmp_path / "review.html")
    assert (page.held_back, page.pairs, page.morphs, page.photos) == (1, 3, 6, 1)
    assert '"009"' not in page.file.read_text()
    assert morphset.review(reviewed, tmp_path / "review.html", in_house=True).pairs == 4
    with pytest.raises(morphset.MorphsetError, match=r"must end in \.html"):
        morphset.review(reviewed, reviewed.root / "manifest.jsonl")
