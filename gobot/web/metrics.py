"""`/healthz` and `/metrics`."""

import math
from collections.abc import Callable, Iterator

from aiohttp import web
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector

from gobot.services.activity import ChallengeNote, Connection, Event, GameEnded, MoveMade
from gobot.services.service import Host
from gobot.store.records import Outcome
from gobot.web.game import SERVER

_OUTCOMES = ("won", "lost", "drawn", "void")
_LATENCY_BUCKETS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2, 5, 10, 20, 30, 60)
_MARGIN_BUCKETS = (0, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 300)


class Metrics(Collector):
    def __init__(self, host: Host, page_games: Callable[[], int]) -> None:
        self._host, self._page_games = host, page_games
        registry = self._registry = CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"gobot_{name}", meaning, ("server", *labels), registry=registry)

        def histogram(name: str, meaning: str, buckets: tuple[float, ...]) -> Histogram:
            return Histogram(f"gobot_{name}", meaning, ("server",), registry=registry, buckets=buckets)

        self._results = counter("results", "Finished games, by the bot's outcome.", "outcome")
        self._challenges = counter("challenges", "Challenges, by their answer.", "direction", "answer")
        self._reconnects = counter("reconnects", "Connections made again after a loss.")
        self._latency = histogram("move_latency_seconds", "From the bot's turn to its move.", _LATENCY_BUCKETS)
        self._margin = histogram("clock_margin_seconds", "Left on the bot's clock as it moves.", _MARGIN_BUCKETS)
        ProcessCollector(namespace="gobot", registry=registry)
        registry.register(self)
        for outcome in _OUTCOMES:
            self._results.labels(SERVER, outcome)
        for server in host.activity.connections:
            self._start_at_zero(server)

    @property
    def routes(self) -> list[web.RouteDef]:
        return [web.get("/healthz", self._health), web.get("/metrics", self._scrape)]

    def note(self, event: Event) -> None:
        match event:
            case MoveMade(game, seconds, margin):
                self._latency.labels(game.pairing.server).observe(seconds)
                if math.isfinite(margin):
                    self._margin.labels(game.pairing.server).observe(margin)
            case GameEnded() if event.outcome:
                self._results.labels(event.game.pairing.server, event.outcome).inc()
            case Connection():
                self._start_at_zero(event.server)
                self._reconnects.labels(event.server).inc(event.reconnected)
            case ChallengeNote():
                answer = "accepted" if event.refusal is None else "declined"
                self._challenges.labels(event.server, "out" if event.outgoing else "in", answer).inc()

    def note_page_result(self, outcome: Outcome) -> None:
        self._results.labels(SERVER, outcome).inc()

    def collect(self) -> Iterator[Metric]:
        activity, load = self._host.activity, self._host.scheduler.load
        games = GaugeMetricFamily("gobot_games", "Games under way.", labels=["server"])
        connected = GaugeMetricFamily("gobot_connected", "1 while logged in.", labels=["server"])
        for server, connection in activity.connections.items():
            games.add_metric([server], sum(where == server for where, _ in activity.games))
            connected.add_metric([server], connection.state == "connected")
        games.add_metric([SERVER], self._page_games())
        yield from (games, connected)
        yield CounterMetricFamily("gobot_visits", "Visits of all searches.", load.visits)
        yield GaugeMetricFamily(
            "gobot_visits_per_second", "While thinking, in the last minute.", load.visits_per_second
        )
        yield GaugeMetricFamily("gobot_searches_running", "Searches that are thinking.", load.thinking)
        yield GaugeMetricFamily("gobot_searches_waiting", "Searches that wait their turn.", load.waiting)

    def _start_at_zero(self, server: str) -> None:
        """Prometheus cannot see the first rise of a series that did not exist before it."""
        for metric in (self._reconnects, self._latency, self._margin):
            metric.labels(server)
        for outcome in _OUTCOMES:
            self._results.labels(server, outcome)

    async def _health(self, _: web.Request) -> web.Response:
        activity = self._host.activity
        servers = {server: connection.state for server, connection in activity.connections.items()}
        status = "ok" if all(state == "connected" for state in servers.values()) else "disconnected"
        status = "draining" if activity.state == "draining" else status
        return web.json_response({"status": status, "servers": servers}, status=200 if status == "ok" else 503)

    async def _scrape(self, request: web.Request) -> web.Response:
        encode, content_type = choose_encoder(request.headers.get("Accept", ""))
        return web.Response(body=encode(self._registry), headers={"Content-Type": content_type})
