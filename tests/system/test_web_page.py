"""The page, in headless Chromium."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from harness.browser import chromium, tab
from harness.events import circular_session, clean_session, finalize, from_lines, record, rule, session_start
from harness.paths import REPOSITORY
from harness.program import loopseal
from harness.web import Site, make_token

CIRCLE = ["claim:canary-healthy", "claim:gateway-at-fault", "claim:timeouts-unrelated"]
SYNTAX = [
    "<img src=x onerror=alert(1)>",
    "</svg><script>alert(2)</script>",
    '"\' onclick="alert(3)',
    "'; DROP TABLE entry; --",
    '"]; a -> b [label=<x>]; //',
    "javascript:alert(4)",
    "__proto__",
    "&amp;#?=%2F+..",
]
ALL_SYNTAX = " ".join(SYNTAX)


def syntax_session():
    """A ring of claims, in which every text is some language's syntax."""
    common = {"tenant": SYNTAX[1], "task_id": SYNTAX[0], "timestamp": SYNTAX[0]}
    ring = [
        record(
            ALL_SYNTAX,
            text,
            claim=text,
            refs=[f"claim:{SYNTAX[n - 1]}"],
            content=f"{ALL_SYNTAX} \u202e\0\ud83d",
            attributes={text: text},
            **dict.fromkeys(["agent_id", "type", "layer"], text) | common,
        )
        for n, text in enumerate(SYNTAX)
    ]
    return [
        session_start(ALL_SYNTAX, intent=ALL_SYNTAX, **common),
        rule(ALL_SYNTAX, SYNTAX[0], refs=[SYNTAX[1] + "?"], **common),
        record(ALL_SYNTAX, "constructor", refs=["constructor"], **common),
        *ring,
        finalize(ALL_SYNTAX, **common),
        {"session_id": ALL_SYNTAX, "event": SYNTAX[0], **common},
    ]


def large_session():
    """A long line of records, which leads from a decision to a small cycle and on, and one that is dead."""
    line = [record("large", f"n{n}", refs=[f"n{n + 1}"] + ["n100"] * (n == 102)) for n in range(200)]
    return [
        record("large", "act", type="decision", refs=["n0"]),
        *line,
        record("large", "idle", refs=["n101"]),
    ]


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def site(make_module_audit):
    audit = make_module_audit()
    demo = from_lines((REPOSITORY / "examples" / "release-review.jsonl").read_text())
    audit.produce([*circular_session("altered"), *large_session(), *syntax_session(), *demo])
    audit.produce([*clean_session("plain", records=70), *circular_session("gone", tenant="old")])
    audit.run_to_end()
    audit.cli("prune", "--tenant", "old", "--before", "2200-01-01")
    site = Site(audit, "--all-tenants", "--rate-limit", 0)
    yield site
    site.server.stop()


def labels(page, selector):
    """The ids of the nodes that match."""
    found = page.locator(selector).evaluate_all(
        "nodes => nodes.map(n => n.querySelector('title').textContent)"
    )
    return sorted(found)


def node(page, id):
    return page.get_by_role("button", name=re.compile(f"^{re.escape(id)}(,|$)")).and_(page.locator(".node"))


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def tab_to(page, target):
    for _ in range(80):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"Tab does not reach {target}")


def test_from_the_demos_advisory_to_a_proof_that_verifies(browser, site, tmp_path):
    with tab(browser, site) as page:
        page.get_by_role("row").filter(has_text="release-4.2").get_by_role(
            "link", name="Circular logic"
        ).click()
        expect(page.locator(".edge.cyclic.marked")).to_have_count(3)
        assert labels(page, ".node.cyclic.marked") == labels(page, ".node.cyclic") == CIRCLE
        colour = "node => getComputedStyle(node.querySelector('.shape')).stroke"
        assert node(page, CIRCLE[0]).evaluate(colour) != node(page, "claim:ship").evaluate(colour)
        expect(region(page, "The circle, step by step").locator("h3")).to_have_text(
            ["metrics", "reviewer", "triage"]
        )

        node(page, "claim:gateway-at-fault").click()
        records = region(page, "claim:gateway-at-fault")
        expect(records).to_contain_text("the timeouts must come from the payment gateway")
        page.reload()
        expect(records).to_contain_text("the timeouts must come from the payment gateway")

        seal = region(page, "Seal")
        seal.get_by_role("button", name="Verify").click()
        expect(seal.locator(".notice.good")).to_contain_text("Verified")
        seal.get_by_label("Include its content").check()
        with page.expect_download() as download:
            seal.get_by_role("button", name="Download proof").click()
        proof = tmp_path / download.value.suggested_filename
        download.value.save_as(proof)

    assert "r7" in loopseal("verify", proof).stdout
    proof.write_text(proof.read_text().replace("every metric is green", "every metric is red"))
    loopseal("verify", proof, status=1)


def test_verify_fails_for_a_record_that_was_altered(browser, site):
    site.audit.query(
        "UPDATE entry SET content = 'forged' WHERE position = 2 "
        "AND session = (SELECT id FROM session WHERE session_id = 'altered')"
    )
    with tab(browser, site, "session?session_id=altered") as page:
        page.get_by_role("button", name="Verify").click()
        expect(page.get_by_role("alert")).to_contain_text(re.compile("Verification failed.*entry 2"))


def test_syntax_is_shown_as_text_in_every_view(browser, site):
    def check(page, heading, *texts):
        expect(page.locator("h1")).to_have_text(heading)
        for text in texts:
            expect(page.locator("main")).to_contain_text(text)
        assert page.locator("main :is(img, script, [onclick], [onerror], a:not([href^='#/']))").count() == 0

    with tab(browser, site) as page:
        check(page, "Overview", ALL_SYNTAX)
        for section in ["Ledger", "Rejections", "Advisories", "Sessions"]:
            page.get_by_role("navigation").get_by_role("link", name=section).click()
            check(page, section, ALL_SYNTAX, SYNTAX[1])
        page.get_by_label("Name starts with").fill(ALL_SYNTAX)
        page.keyboard.press("Enter")
        expect(page.locator("tbody tr")).to_have_count(1)
        expect(page.get_by_label("Name starts with")).to_have_value(ALL_SYNTAX)

        page.get_by_role("link", name=ALL_SYNTAX).click()
        check(page, ALL_SYNTAX, "\\u202e\\u0000\\ud83d")
        assert page.title() == f"{ALL_SYNTAX} · loopseal"
        assert labels(page, ".node.cyclic") == sorted(["constructor", *(f"claim:{text}" for text in SYNTAX)])
        for text in SYNTAX:
            page.locator(".node").and_(page.get_by_label(f"claim:{text}, on a cycle")).click()
            expect(region(page, f"claim:{text}").locator("h3")).to_have_text(text)
            expect(region(page, f"claim:{text}").locator("dt").last).to_have_text(text)
            check(page, ALL_SYNTAX)
        page.get_by_role("link", name="Dangling reference").click()
        check(page, "Dangling reference", SYNTAX[1] + "?")

        page.goto(f"{site.url}#/advisories?{urlencode({'check': SYNTAX[0]})}")
        check(page, "That did not work", SYNTAX[0])


def test_the_policy_stops_markup_even_from_the_pages_own_script(browser, site):
    for path in ["/", "/app.js", "/v1/", "/nothing"]:
        headers = site.ask(path).headers
        assert headers["X-Content-Type-Options"] == "nosniff"
        assert headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
        assert not re.search(r"unsafe|\*|data:|https?:", headers["Content-Security-Policy"])
    with browser.new_page() as page:
        page.goto(site.url)
        refusal = page.evaluate(
            "() => { try { document.body.innerHTML = '<b>' } catch (e) { return e.message } }"
        )
        assert "TrustedHTML" in refusal


def test_a_large_session_opens_on_its_cycle_and_neighbours(browser, site):
    with tab(browser, site, "session?session_id=large", width=390) as page:
        expect(page.locator(".legend")).to_contain_text("6 of 202 nodes")
        assert labels(page, ".node.cyclic") == ["n100", "n101", "n102"]
        assert labels(page, ".node:not(.cyclic)") == ["idle", "n103", "n99"]
        assert labels(page, ".node.dead") == ["idle"]
        assert page.evaluate("document.documentElement.scrollWidth") == 390

        node(page, "n103").click()
        page.get_by_role("link", name="Draw its neighbours").click()
        expect(node(page, "n104")).to_be_visible()
        page.get_by_label("What to draw").select_option("whole")
        expect(page.locator(".legend")).to_contain_text("150 of 202 nodes")
        region(page, "Log").get_by_role("button", name="Show more").click()
        expect(region(page, "Log").locator("tbody tr")).to_have_count(50)


def test_sessions_without_a_cycle_or_without_entries_open_too(browser, site):
    with tab(browser, site, "session?session_id=plain") as page:
        expect(page.locator(".legend")).to_contain_text("60 of 70 nodes")
        page.goto(f"{site.url}#/session?session_id=gone")
        expect(page.locator("main")).to_contain_text("This session has been pruned")
        page.get_by_role("button", name="Verify").click()
        expect(region(page, "Seal")).to_contain_text("only the seal was checked")
        page.goto(f"{site.url}#/session?session_id=absent")
        expect(page.locator("h1")).to_have_text("Session not found")


def test_it_works_by_keyboard(browser, site):
    with tab(browser, site, "advisories?session_id=release-4.2") as page:
        tab_to(page, page.get_by_role("link", name="Circular logic"))
        page.keyboard.press("Enter")
        tab_to(page, node(page, "claim:canary-healthy"))
        page.keyboard.press("ArrowUp")
        expect(node(page, "claim:ship")).to_be_focused()
        page.keyboard.press("Enter")
        records = region(page, "claim:ship")
        expect(records).to_contain_text("Roll out to all regions")

        tab_to(page, records.locator("summary"))
        page.keyboard.press("Enter")
        tab_to(page, records.get_by_role("button", name="Download proof"))
        with page.expect_download() as download:
            page.keyboard.press("Enter")
        assert "r8" in loopseal("verify", download.value.path()).stdout
        tab_to(page, page.get_by_role("button", name="Verify"))
        page.keyboard.press("Space")
        expect(region(page, "Seal")).to_contain_text("Verified")


def test_a_link_survives_signing_in_and_a_layer_gets_its_own_view(browser, site, tmp_path):
    token = make_token(tmp_path / "tokens", "reader", "--layer", "default")
    guarded = Site(site.audit, "--tokens", tmp_path / "tokens")
    (advisory,) = site.items("/v1/advisories", session_id="release-4.2")
    with tab(browser, guarded, f"advisory?decision_hash={advisory['decision_hash']}") as page:
        page.get_by_label("Token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("not valid")
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator(".node.marked")).to_have_count(3)
        expect(region(page, "Seal")).to_contain_text("only the whole tenant")
        expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Advisories", "Sessions"])
        page.get_by_role("button", name="Sign out").click()
        expect(page.locator("h1")).to_have_text("Sign in")
        assert page.evaluate("sessionStorage.length + localStorage.length") == 0


def test_it_says_when_the_database_is_down_and_comes_back_by_itself(browser, make_audit, own_postgres):
    database = own_postgres()
    audit = make_audit(postgres=database)
    audit.cli("migrate")
    site = Site(audit)
    with tab(browser, site) as page:
        expect(page.locator("h1")).to_have_text("No sessions yet")
        database.stop()
        page.get_by_role("link", name="Ledger").click()
        expect(page.get_by_role("alert")).to_contain_text("The database is down")
        assert "127.0.0.1" not in site.ask("/v1/sessions").text
        assert Site(audit).ask("/v1/sessions").refusal == (503, "ERR_DATABASE_DOWN")
        database.start()
        expect(page.locator("main")).to_contain_text("There is none until a session is sealed")
        site.server.stop()
        page.get_by_role("link", name="Sessions").click()
        expect(page.get_by_role("alert")).to_contain_text("The server cannot be reached")
