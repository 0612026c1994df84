"""Runs one replica: the HTTP server and the periodic jobs, from start-up to a clean drain."""

from __future__ import annotations

import os
import signal
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import cache, partial
from types import FrameType

import structlog
import uvicorn
from fastapi.routing import iter_route_contexts
from starlette.types import ASGIApp

from lockgate import __version__
from lockgate.core.errors import ServiceUnavailable, SetupError
from lockgate.pipeline.dispatch.timing import lease
from lockgate.pipeline.gateway import Gateway
from lockgate.runtime import logs
from lockgate.server.connections import allow_many_files, bounded_protocol
from lockgate.server.garbage import tune_collector
from lockgate.server.periodic import PeriodicJob, running
from lockgate.server.reloading import Reading, Reloader
from lockgate.server.revocations import end_revoked_requests
from lockgate.server.settings import Settings
from lockgate.server.sweeper import Sweeper
from lockgate.server.wiring import open_gateway
from lockgate.store.audit.sealer import Sealer
from lockgate.store.ledger.maintenance import forget_old_claims
from lockgate.store.ledger.store import Backlog
from lockgate.store.reports.upkeep import FreshListings, update_reports
from lockgate.usecases.monitoring.monitor import Monitor, monitoring
from lockgate.usecases.monitoring.scraping import Scrapes
from lockgate.usecases.notices import feed
from lockgate.usecases.notices.channel import Channel
from lockgate.usecases.notices.webhook import Webhook
from lockgate.usecases.operations.retention import apply_retention
from lockgate.web.api.app import build_api
from lockgate.web.api.tools import read_call
from lockgate.web.challenges import with_challenges
from lockgate.web.console.app import build_console, with_console
from lockgate.web.mcp.endpoint import mount_mcp
from lockgate.web.middleware import RequestMiddleware

log = structlog.get_logger()
_SPARE_SECONDS = 5


class Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, gateway: Gateway) -> None:
        super().__init__(config)
        self.gateway = gateway

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self.gateway.background.begin_draining()
        super().handle_exit(sig, frame)


def build_app(gateway: Gateway, settings: Settings, monitor: Monitor, *, build_now: bool = False) -> ASGIApp:
    """Returns the API, MCP and the console as one app.

    Building the routes holds up the event loop for about half a second. Without `build_now`, the first requests do it.
    """
    app = build_api()
    mount_mcp(app, read_call, [*settings.mcp_origins, *filter(None, [settings.public_url])])
    app.state.gateway = gateway
    app.state.public_url = settings.public_url
    app.state.scrapes = Scrapes(gateway, monitor.metrics)
    console = cache(partial(build_console, gateway, settings.public_url))
    if build_now:
        list(iter_route_contexts([*app.routes, *console().routes]))
    served = RequestMiddleware(with_console(app, console), gateway)
    return monitor.around(with_challenges(served, gateway))


def periodic_jobs(gateway: Gateway, settings: Settings, sealer: Sealer) -> list[PeriodicJob]:
    def on(backlog: Backlog, work: Callable[[], Awaitable[object]]) -> Callable[[], Awaitable[None]]:
        async def work_if_needed() -> None:
            if await gateway.ledger.has_backlog(backlog):
                await work()

        return work_if_needed

    listings = FreshListings(gateway.db)
    gateway.ledger.observers.append(listings.note_commit)
    return [
        PeriodicJob("sweeper", on("due", Sweeper(gateway).run_once), 0.5, gateway.background.wake),
        PeriodicJob("sealer", on("unsealed", sealer.run_in_turn), 0.3),
        PeriodicJob("chain_head", sealer.check_head, 3),
        PeriodicJob("restore_watch", gateway.restore_watch.run_once, 1),
        PeriodicJob("reports", on("unreported", partial(update_reports, gateway.db, listings)), 3),
        PeriodicJob("claims", partial(forget_old_claims, gateway.db), 30),
        PeriodicJob("last_use", gateway.last_use.save, 2),
        PeriodicJob("revocations", partial(end_revoked_requests, gateway), 1),
        *retention_jobs(gateway, settings),
    ]


def retention_jobs(gateway: Gateway, settings: Settings) -> list[PeriodicJob]:
    if not (retention := settings.retention):
        return []
    return [PeriodicJob("retention", partial(apply_retention, gateway, retention), retention.seconds_between_rounds)]


async def notice_jobs(gateway: Gateway, settings: Settings) -> list[PeriodicJob]:
    url = settings.public_url
    if not (url and (settings.webhook or settings.notices)):
        return []
    receivers: list[feed.Receiver] = [Channel(gateway, name, own, url) for name, own in settings.notices.items()]
    if settings.webhook:
        receivers.append(Webhook(gateway.db, gateway.deployment, settings.webhook))
    await feed.begin(gateway.db)
    return [
        PeriodicJob("notice_feed", partial(feed.queue_new_messages, gateway.db, url, receivers), 0.5),
        *(PeriodicJob(receiver.name, receiver.run_once, 0.5) for receiver in receivers),
    ]


@asynccontextmanager
async def replica(
    settings: Settings, reread: Callable[[], Settings] | None = None, *, build_now: bool = False
) -> AsyncIterator[Server]:
    """Yields a server to run. On leaving, the writes that have begun are finished.

    With `reread`, which loads the settings again, it picks up changes to them. With `build_now`, no request waits
    for the routes to be built.
    """
    first = Reading.of(settings)
    async with monitoring(os.environ) as monitor, open_gateway(settings, systems=True, monitor=monitor) as gateway:
        for pack in gateway.control.current.catalog.packs.values():
            if lacking := pack.systems - gateway.systems.keys():
                raise SetupError(f'The active pack "{pack.name}" needs a section [systems.{min(lacking)}].')
        config = uvicorn.Config(
            build_app(gateway, settings, monitor, build_now=build_now),
            http=bounded_protocol(settings.limits),
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
            timeout_keep_alive=75,  # longer than a load balancer's, which would otherwise send into a closing socket
            timeout_graceful_shutdown=int(_drain_seconds(gateway)),
        )
        sealer = Sealer(gateway.db, gateway.deployment)
        reloader = Reloader(gateway, monitor, first, notice_jobs)
        async with reloader.watching(reread), running(periodic_jobs(gateway, settings, sealer)):
            yield Server(config, gateway)
            await gateway.background.drain(_drain_seconds(gateway))
        with suppress(ServiceUnavailable):
            await sealer.run_once()


def _drain_seconds(gateway: Gateway) -> float:
    leases = [lease(system.settings).total_seconds() for system in gateway.systems.values()]
    return max(leases, default=0) + _SPARE_SECONDS


async def serve(read_settings: Callable[[], Settings], host: str, port: int) -> None:
    settings = read_settings()
    logs.configure(settings.log_level)
    allow_many_files()
    async with replica(settings, read_settings, build_now=True) as server:
        listener = _listen(host, port)
        # Uvicorn raises the signal again once it has stopped, which must not cut the drain short.
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, server.handle_exit)
        async with running([tune_collector(server.gateway.shares)]):
            log.info("serving", host=host, port=listener.getsockname()[1], version=__version__)
            await server.serve([listener])
    log.info("stopped")


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise SetupError(f"Cannot listen on {host}, port {port}: {error.strerror}") from None
