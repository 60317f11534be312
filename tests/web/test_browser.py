"""The page in Chromium, served by `gobot serve` with the bundled network and logged in to the stand-in OGS."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect
from sgfmill import sgf, sgf_moves

from gobot.engine.position import Position
from gobot.engine.values import Color
from gobot.store.games import Store
from gobot.store.records import Pairing
from tests.connectors.kgs.stand_in import Kgs
from tests.support.ogs_server import API_KEY, BOT_NAME
from tests.web.browsers import PATIENCE_MS, Visitor, chromium
from tests.web.daemons import RANDOM, TOKEN, Daemon, StandIn, at, eventually, moves, reserved_address, shelve

expect.set_options(timeout=PATIENCE_MS)
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
WALLS = " ".join(f"E{row} F{row}" for row in range(1, 10))
THREE_CORNER_MOVES = "B[ee];W[de];B[ed];W[dd];B[ef];W[df];B[gg];W[cg];B[aa];W[fc];B[ia];W[gd];B[ai];W[eg]"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def ogs():
    with StandIn() as stand_in:
        yield stand_in


@pytest.fixture(scope="module")
def daemon(tmp_path_factory, ogs):
    folder = tmp_path_factory.mktemp("page")
    shelve(folder, "atari", moves("B1 A1"))
    shelve(folder, "fresh")
    shelve(folder, "walls", moves(f"{WALLS} C5 A5 B5 pass C3 pass C7 pass pass"), kind="cnn-mcts")
    settings = {"agent": {"visits": 8, "resign_winrate": 0, "seed": 1}, "web": {"review_visits": 8}}
    with Daemon(folder, stand_in=ogs, ogs={"min_move_seconds": 0}, **settings) as daemon:
        eventually(lambda: daemon.get("/healthz").ok and ogs.server.counts["bot/config"])
        yield daemon


@pytest.fixture
def visit(browser):
    visitors = []

    def visit(daemon, **device):
        visitors.append(Visitor(browser, daemon.url, **device))
        return visitors[-1]

    yield visit
    for visitor in visitors:
        complaints = visitor.complaints.copy()
        visitor.page.context.close()
        assert complaints == []


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Download SGF").click()
    return sgf.Sgf_game.from_bytes(download.value.path().read_bytes())


def first_of(held, page):
    """Playwright hands over a held request only while it is being called."""
    return eventually(lambda: page.wait_for_timeout(10) or held)[0]


def test_a_9x9_game_is_played_to_its_counted_end_and_then_reviewed(daemon, visit):
    visitor = visit(daemon)
    page = visitor.open()
    page.get_by_label("Level").select_option("full")
    visitor.click("E5")
    phase, played = visitor.turn()
    for vertex in ("C3", "G7", "C7", "G3", "D4", "F6", "B2", "H8"):
        if str(at(vertex)) in daemon.settled(page.url.rpartition("/")[2])["legal"]:
            visitor.click(vertex)
            phase, played = visitor.turn(played)
    while phase == "yours":
        visitor.press("Pass")
        phase, played = visitor.turn(played)
    assert phase == "scoring"
    visitor.press("Accept count")
    page.wait_for_selector("[data-phase=over]")

    record = downloaded(page)
    board, plays = sgf_moves.get_setup_and_moves(record)
    for color, move in plays:
        if move:
            board.play(*move, color)
    stones = {(8 - row) * 9 + col for color, (row, col) in board.list_occupied_points()}
    assert (len(plays), stones) == (played, visitor.points(".stone"))
    board.apply_setup([], [], [(8 - point // 9, point % 9) for point in visitor.points(".dead")])
    lead = board.area_score() - 7.5
    winner, margin = "Black" if lead > 0 else "White", abs(lead)
    result = f"{winner[0]}+{margin}"
    assert record.get_root().get("RE") == result
    expect(page.locator(".status h1")).to_have_text(f"{winner} wins by {margin} points")

    page.locator("nav").get_by_text("Review").click()
    page.wait_for_selector(".games tr")
    page.locator(".opponents").get_by_role("button", name="Guest").click()
    expect(page.get_by_text("Show all")).to_be_visible()
    page.locator(".games tr", has_text=result).get_by_role("link").first.click()
    page.get_by_label("Last move").click()
    assert visitor.points(".stone") == stones


def test_dead_stones_are_shown_and_can_be_disputed(daemon, visit):
    visitor = visit(daemon)
    page = visitor.open("#play/walls")
    title = page.locator(".status h1")
    assert visitor.turn() == ("scoring", 27)
    assert visitor.points(".dead") == {at("A5")}
    assert (len(visitor.points(".territory.black")), len(visitor.points(".territory.white"))) == (32, 27)
    expect(title).to_have_text("Black wins by 1.5 points")
    visitor.click("A5")
    expect(title).to_have_text("White wins by 31.5 points")
    visitor.press("Play on")
    page.wait_for_selector("[data-phase=yours][data-moves='26']")
    assert visitor.points(".dead, .territory") == set()


def test_an_own_stone_and_its_capture_appear_before_the_daemon_hears_of_them(daemon, visit):
    visitor, held = visit(daemon), []
    page = visitor.open("#play/atari")
    page.route("**/move", lambda route: held.append(route))
    visitor.turn()
    visitor.click("A2")
    assert visitor.points(".stone") == {at("B1"), at("A2")}
    assert visitor.points(".last") == {at("A2")}
    assert page.locator(".captures b").all_inner_texts() == ["1", "0"]
    assert daemon.settled("atari")["moves"] == 2
    first_of(held, page).continue_()
    assert visitor.turn(2) == ("yours", 4)
    assert visitor.points(".last") == visitor.points(".stone.white")


def test_a_first_move_can_be_taken_back_before_the_daemon_hears_of_it(daemon, visit):
    visitor, held = visit(daemon), []
    page = visitor.open("#play/fresh")
    page.route("**/move", lambda route: held.append(route))
    visitor.turn()
    visitor.click("E5")
    assert page.get_by_role("button", name="Undo").is_enabled()
    page.keyboard.press("u")
    with page.expect_response("**/undo"):
        first_of(held, page).continue_()
    assert daemon.settled("fresh")["moves"] == 0
    page.wait_for_selector("[data-phase=yours][data-moves='0']")


def test_a_whole_game_by_keyboard(daemon, visit):
    visitor = visit(daemon)
    visitor.page.clock.install(time=0)
    visitor.page.clock.pause_at(3600)
    page = visitor.open()
    page.get_by_label("Komi").press("Enter")
    visitor.turn()
    for key in ("ArrowLeft", "ArrowLeft", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    visitor.turn(1)
    assert visitor.points(".stone.black") == {at("D6")}
    page.keyboard.press("h")
    expect(page.locator(".status h1")).to_have_text(re.compile("Try [A-J][1-9]"))
    assert visitor.points(".hint") == {at(page.locator(".status h1").inner_text().removeprefix("Try "))}
    page.keyboard.press("u")
    page.wait_for_selector("[data-moves='0']")
    assert visitor.points(".stone, .hint") == set()
    page.keyboard.press("Space")
    visitor.turn(1)
    assert visitor.points(".stone.black") == {at("D6")}
    for _ in range(2):  # The second is the repeat of a key that is held down.
        page.keyboard.down("r")
    page.keyboard.up("r")
    expect(page.get_by_role("button", name="Sure?")).to_be_visible()
    page.clock.run_for(4000)
    expect(page.get_by_role("button", name="Resign")).to_be_visible()
    assert visitor.turn() == ("yours", 2)
    page.keyboard.type("rr")
    expect(page.locator(".status h1")).to_have_text("White wins by resignation")


def test_the_chosen_terms_are_played_on_a_phone(daemon, visit):
    visitor = visit(daemon, viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True, color_scheme="dark")
    page = visitor.open()
    page.get_by_text("19\N{MULTIPLICATION SIGN}19").click()
    for label, value in (("Opponent", "random"), ("Handicap", "4"), ("Rules", "japanese")):
        page.get_by_label(label).select_option(value)
    expect(page.get_by_label("Komi")).to_have_value("0.5")
    page.get_by_label("Komi").fill("-2.5")
    visitor.press("Start game")
    assert visitor.turn() == ("yours", 1)
    free = next(point for point in (180, 181) if point not in visitor.points(".stone"))
    page.touchscreen.tap(*visitor.spot(free, 19))
    page.wait_for_selector(".ghost")
    assert len(visitor.points(".stone.black")) == 4
    page.touchscreen.tap(*visitor.spot(free, 19))
    visitor.turn(1)
    assert visitor.points(".stone.black") == {free, *(at(vertex, 19) for vertex in ("D4", "Q4", "D16", "Q16"))}
    root = downloaded(page).get_root()
    assert [root.get(name) for name in ("SZ", "HA", "KM", "RU")] == [19, 4, -2.5, "Japanese"]

    paper = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(paper) == "rgb(21, 23, 26)"
    visitor.press("Switch between light and dark")
    page.reload()
    for view, ready in (("play", ".stone"), ("watch", ".tile"), ("review", ".games > *")):
        page.locator(f"nav [href='#{view}']").click()
        page.wait_for_selector(ready)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate(paper) == "rgb(245, 241, 232)"


def test_a_single_board_size_is_played_whatever_the_visitor_chose_before(tmp_path, visit):
    with Daemon(tmp_path, agent=RANDOM, web={"board_sizes": 13}) as daemon:
        visitor = visit(daemon)
        page = visitor.open()
        page.evaluate("""localStorage.setItem("gobot.terms", '{"size": "9"}')""")
        page.reload()
        expect(page.get_by_label("13\N{MULTIPLICATION SIGN}13")).to_be_checked()
        visitor.click("K10", 13)
        visitor.turn(1)
        assert visitor.points(".stone.black") == {at("K10", 13)}
        page.goto("about:blank")


def test_every_opponent_is_listed_a_page_at_a_time(tmp_path, visit):
    names = [f"player{number}" for number in range(101)]
    with closing(Store(tmp_path / "state")) as store:
        for name in names:
            store.finish(Pairing("ogs", name, Color.BLACK, BOT_NAME, name), Position.empty(9), "B+R")
        eventually(lambda: not store.backlog)
    with Daemon(tmp_path, agent=RANDOM) as daemon:
        page = visit(daemon).open("#review")
        listing, listed = page.locator(".opponents"), []
        for number in range(1, 7):
            if listed:
                listing.get_by_text("Next").click()
            expect(listing).to_contain_text(f"Page {number}")
            listed += listing.locator("bdi").all_inner_texts()
        assert sorted(listed) == sorted(names)
        expect(listing.get_by_text("Next")).to_be_disabled()
        page.goto("about:blank")


def test_a_game_on_ogs_is_watched_and_counted_in_the_metrics(daemon, ogs, visit):
    visitor, frames = visit(daemon), []
    visitor.page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    page = visitor.open("#watch")
    expect(page.locator(".tile.server")).to_contain_text("Connected")
    ogs.call(ogs.server.challenge, size=25, user={"id": 7, "username": MARKUP, "ranking": 20})
    game = ogs.call(ogs.server.challenge, size=13, human_seconds=None)

    card = page.locator("a.live")
    expect(card).to_have_attribute("data-moves", "0")
    # A search of so few visits does not always see past its own move.
    while len(game.moves) < 4 or not card.locator(".expected").count():
        answered = len(game.moves) + 2
        ogs.call(game.human_move)
        expect(card).to_have_attribute("data-moves", str(answered))
    expect(card).to_contain_text(BOT_NAME)
    expect(card.locator(".clock")).to_have_text([re.compile(r"\+5s\d:\d\d")] * 2)
    expect(card.locator(".winrate")).to_have_text(re.compile(r"Bot \d+%"))
    expect(card.locator(".line")).to_have_text(re.compile("Expects [A-N]"))
    expect(page.locator(".tile.speed b")).to_have_text(re.compile(r"^[1-9]"))
    declined = page.locator(".challenges tr", has_text="Declined")
    expect(declined).to_contain_text(MARKUP)
    expect(declined).to_contain_text("19x19")
    assert daemon.metric("gobot_games", server="ogs") == 1

    card.click()
    page.wait_for_selector(".stage.live .stone")
    shown = visitor.points(".stone")
    assert shown <= {y * 13 + x for x, y, *_ in game.moves}
    ogs.call(game.finish, "w", "Resignation")
    expect(page.get_by_text("This game is over")).to_be_visible()
    assert game.faults == []
    assert API_KEY not in "".join(frames) + daemon.get("/metrics").text + daemon.get("/healthz").text

    reconnects = daemon.metric("gobot_reconnects_total", server="ogs")
    ogs.call(ogs.server.drop)
    eventually(lambda: daemon.metric("gobot_reconnects_total", server="ogs") == reconnects + 1)
    assert daemon.get("/healthz").json() == {"status": "ok", "servers": {"ogs": "connected"}}
    assert daemon.metric("gobot_results_total", server="ogs", outcome="won") == 1
    assert daemon.metric("gobot_challenges_total", server="ogs", direction="in", answer="declined") == 1
    made = daemon.metric("gobot_move_latency_seconds_count", server="ogs")
    assert made == daemon.metric("gobot_clock_margin_seconds_count", server="ogs") == len(game.moves) // 2
    assert daemon.metric("gobot_visits_total") > made
    assert all(line.startswith(("gobot_", "#")) for line in daemon.get("/metrics").text.splitlines())


def test_a_game_on_kgs_is_watched(tmp_path, visit):
    settings = {"agent": RANDOM, "kgs": {"jar": "kgsGtp.jar", "name": "mybot", "host": "127.0.0.1", "board_size": 9}}
    with closing(Kgs(tmp_path)) as kgs, Daemon(tmp_path, env=kgs.environment, **settings) as daemon:
        bridge = kgs.next_bridge(logs_in=False)
        health = daemon.get("/healthz")
        assert (health.status_code, health.json()["status"]) == (503, "disconnected")
        bridge.log("FINE: Login successful.")
        bridge.start_game("white", "alice", moves=[("b", "E5")])
        reply = bridge.genmove("w")
        visitor = visit(daemon)
        card = visitor.open("#watch").locator("a.live[data-moves='2']")
        expect(card).to_contain_text(re.compile("alice.*5.30s.*KGS"))
        assert visitor.points(".stone") == {at("E5"), at(reply)}
        visitor.page.goto("about:blank")


def test_an_upload_is_reviewed_and_its_text_stays_text(daemon, visit):
    visitor = visit(daemon)
    page = visitor.open("#review")
    text = f"(;GM[1]SZ[9]KM[7]PB[{MARKUP}]PW[李昌鎬]RE[{MARKUP}]C[{MARKUP}];{THREE_CORNER_MOVES})\r\n"
    page.set_input_files("[type=file]", {"name": "a.sgf", "mimeType": "text/plain", "buffer": text.encode("utf-8-sig")})
    page.wait_for_selector("[data-analysed=true]")
    assert page.locator(".player bdi").all_inner_texts() == [MARKUP, "李昌鎬"]
    expect(page.locator(".comment")).to_have_text(MARKUP)
    assert page.locator("main img").count() == 0
    assert page.locator(".graph .black").get_attribute("d").count("L") == 15
    assert page.locator(".graph .mistake").count() == page.locator(".mistakes button").count() > 0

    page.locator(".mistakes button", has_text="A9").click()
    page.wait_for_selector("[data-number='8']")
    assert at("A9") in visitor.points(".spot.mistake")
    assert len(visitor.points(".stone")) == 8
    assert visitor.points(".candidate") - visitor.points(".stone")
    assert at("B5") in visitor.points(".ownership.white")
    page.locator(".candidates button").first.hover()
    page.wait_for_selector(".expected.black")
    page.keyboard.press("o")
    page.keyboard.press("ArrowRight")
    assert (visitor.points(".ownership"), len(visitor.points(".stone"))) == (set(), 9)


def test_a_deeper_search_leaves_the_keyboard_on_its_candidate(daemon, visit):
    visitor, held = visit(daemon), []
    visitor.page.route("**/look", lambda route: held.append(route))
    page = visitor.open(f"#review/{daemon.post('/api/reviews', data='(;SZ[9])').json()['id']}")
    page.wait_for_selector("[data-analysed=true]")
    row = page.wait_for_selector(".candidates button")
    row.focus()
    first_of(held, page).continue_()
    row.wait_for_element_state("hidden")
    assert page.locator(".candidates button:first-child:focus").count() == 1
    assert visitor.points(".expected")


def test_a_review_follows_stones_set_up_in_mid_game(daemon, visit):
    review = daemon.post("/api/reviews", data="(;SZ[9];B[ee];W[cc];AE[ee]AB[gg];B[aa])").json()["id"]
    visitor, boards = visit(daemon), []
    visitor.open(f"#review/{review}").wait_for_selector("[data-analysed=true]")
    for _ in range(3):
        visitor.press("Forward")
        boards.append(visitor.points(".stone"))
    assert boards == [set(moves(each)) for each in ("E5", "C7 G3", "C7 G3 A9")]


def test_a_token_opens_the_page_and_a_game_outlasts_a_reload_and_a_kill(tmp_path, visit):
    with reserved_address() as address, Daemon(tmp_path, TOKEN, agent=RANDOM, web={"listen": address}) as daemon:
        visitor = visit(daemon)
        page = visitor.open()
        page.get_by_label("Access token").fill(TOKEN)
        visitor.press("Sign in")
        page.get_by_text("Start game").wait_for()
        visitor.click("C3")
        visitor.turn(1)
        stones = visitor.points(".stone")
        visitor.open()
        assert (visitor.turn(), visitor.points(".stone")) == (("yours", 2), stones)
        assert visitor.complaints == []

        daemon.process.kill()
        expect(page.locator("#offline")).to_be_visible()
        daemon.restart()
        expect(page.locator("#offline")).to_be_hidden()
        visitor.click(next(point for point in (40, 41) if point not in stones))
        assert visitor.turn(2) == ("yours", 4)
        assert visitor.points(".stone") > stones
        page.goto("about:blank")
        visitor.complaints[:] = [line for line in visitor.complaints if "ERR_CONNECTION" not in line]
