"""`lockgate audit`: the commands that check the log, and the ledger against the systems."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lockgate.cli import groups
from lockgate.cli.filters import filtered
from lockgate.cli.groups import Config
from lockgate.cli.output import AsJson, counted, progress, say, say_json, write
from lockgate.cli.running import with_gateway
from lockgate.core.errors import InvalidRequest

if TYPE_CHECKING:
    from lockgate.pipeline.gateway import Gateway
    from lockgate.store.audit.chain import Checkpoint
    from lockgate.store.audit.verifier import Verification
    from lockgate.store.ledger.search import Filters
    from lockgate.usecases.reports.replay import Replayed

_MOST_LISTED = 1000  # in JSON, which is printed at the end and so must be kept until then
_LONGEST_CHECKPOINT = 1 << 16
_LONGEST_VALUE = 200

WithArchives = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Begin with the files that `audit archive` put here.")
]


@groups.audit.command()
def verify(
    checkpoint: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A checkpoint that was kept elsewhere.")
    ] = None,
    from_checkpoint: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Start at this checkpoint, up to which it was verified before.")
    ] = None,
    archive: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Verify this file, or folder of files, not the database. May be repeated."),
    ] = None,
    with_archives: WithArchives = None,
    public_key: Annotated[str | None, typer.Option(metavar="HEX", help="Whose signatures to expect.")] = None,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Check every hash, signature and payload. Exit 1, naming the first bad position, if anything was changed."""
    from lockgate.store.audit.chain import Signer
    from lockgate.store.audit.verify import verify_archives, verify_database

    saved = read_checkpoint(checkpoint) if checkpoint else None
    start = read_checkpoint(from_checkpoint) if from_checkpoint else None
    trusted = saved or start
    key = _read_public_key(public_key) if public_key is not None else trusted and trusted.verifying_key.public_key
    if archive and with_archives:
        raise InvalidRequest("--with-archives goes with the database. To join files up, give --archive for each.")
    with progress("Verifying") as advance:

        async def in_place(gateway: Gateway) -> Verification:
            verifying_key = Signer(gateway.deployment).verifying_key
            if public_key and key != verifying_key.public_key:
                raise InvalidRequest(f"This deployment signs with another key, {verifying_key.public_key.hex()}.")
            return await verify_database(gateway.db, verifying_key, saved, advance, start=start, folder=with_archives)

        try:
            if not archive:
                result = with_gateway(config, in_place)
            elif not key:
                raise InvalidRequest(
                    "Give --checkpoint or --public-key. The key inside an archive cannot vouch for it."
                )
            else:
                result = verify_archives(_archive_files(archive), key, saved, advance, start=start)
        except OSError as error:
            raise InvalidRequest(f"Cannot read {error.filename}: {error.strerror}.") from None
    if as_json:
        say_json({"ok": result.ok, **asdict(result)})
    else:
        _say_verification(result, trusted)
    raise typer.Exit(not result.ok)


@groups.audit.command()
def checkpoint(config: Config = None) -> None:
    """Print the signed head of the log, to keep elsewhere."""
    from lockgate.store.audit.sealer import Sealer

    say_json(with_gateway(config, lambda gateway: Sealer(gateway.db, gateway.deployment).checkpoint()).to_json())


@groups.audit.command()
def export(
    file: Annotated[Path | None, typer.Argument(help="A new file. Without one, it goes to standard output.")] = None,
    payloads: Annotated[bool, typer.Option(help="Payloads hold all that may be personal.")] = True,
    with_archives: WithArchives = None,
    config: Config = None,
) -> None:
    """Write the log as an archive, which verifies with only the public key. For CSV, see `events`."""
    from lockgate.store.audit.archive import write_archive

    async def run(gateway: Gateway) -> None:
        with progress("Exporting", wanted=file is not None) as advance:
            parts = write_archive(
                gateway.db, gateway.deployment, payloads=payloads, folder=with_archives, progress=advance
            )
            if file is None:
                async for part in parts:
                    write(part)
                return
            try:
                file.touch(mode=0o600, exist_ok=False)  # an earlier archive may be the only evidence of something
                with file.open("wb") as output:
                    async for part in parts:
                        output.write(part)
            except OSError as error:
                raise InvalidRequest(f"Cannot write {file}: {error.strerror}.") from None

    with_gateway(config, run)


@groups.audit.command()
@filtered
def replay(filters: Filters, as_json: AsJson = False, config: Config = None) -> None:
    """Decide every stored case again under its own pack version, asking no system. Exit 1 if any differs."""
    from lockgate.store.audit.chain_reader import head_position
    from lockgate.store.audit.search import EventSearch
    from lockgate.usecases.reports import replay as replaying
    from lockgate.usecases.reports.events import event_query

    counts = dict.fromkeys(("same", "different", "unreadable", "erased"), 0)
    listed: list[Replayed] = []

    async def run(gateway: Gateway) -> None:
        head = await head_position(gateway.db)
        log = EventSearch(gateway.db, gateway.deployment)
        with progress("Replaying") as advance:
            async for case in replaying.replay(log, gateway.registry, event_query(filters)):
                counts[case.outcome] += 1
                advance(case.position, head)
                if case.outcome in ("different", "unreadable"):
                    if not as_json:
                        _say_replayed(case)
                    elif len(listed) < _MOST_LISTED:
                        listed.append(case)

    with_gateway(config, run)
    ok = not (counts["different"] or counts["unreadable"])
    if as_json:
        say_json({"ok": ok, "counts": counts, "items": listed})
    else:
        say(f"Replayed {counted(sum(counts.values()) - counts['erased'], 'case')}: {_tally(counts)}.")
    raise typer.Exit(not ok)


@groups.audit.command()
@filtered
def reconcile(filters: Filters, as_json: AsJson = False, config: Config = None) -> None:
    """Look every written call up in its system. Exit 1 if one is missing or doubled, or a look-up fails."""
    from lockgate.store.reports.scan import count_proposals, written
    from lockgate.usecases.reports import reconciliation

    counts = Counter(dict.fromkeys(("found", "missing", "doubled", "unsure", "unchecked"), 0))
    listed: list[reconciliation.Reconciled] = []

    async def run(gateway: Gateway) -> None:
        total = await count_proposals(gateway.db, written(filters))
        done = 0
        cursor = None
        with progress("Reconciling") as advance:
            while True:
                page = await reconciliation.reconcile(gateway.db, gateway.systems, filters, cursor)
                counts.update(call.outcome for call in page.items)
                for call in (call for call in page.items if call.outcome not in ("found", "unchecked")):
                    if not as_json:
                        say(f"{call.outcome:8} {call.proposal}  step {call.step}  {call.action}: {call.detail}")
                    elif len(listed) < _MOST_LISTED:
                        listed.append(call)
                done += len({call.proposal for call in page.items})
                advance(done, total)
                if (cursor := page.next) is None:
                    return

    with_gateway(config, run, systems=True)
    ok = not (counts["missing"] or counts["doubled"] or counts["unsure"])
    if as_json:
        say_json({"ok": ok, "counts": dict(counts), "items": listed})
    else:
        say(f"Reconciled {counted(counts.total(), 'call')}: {_tally(counts)}.")
    raise typer.Exit(not ok)


def read_checkpoint(path: Path) -> Checkpoint:
    import json

    from lockgate.store.audit.chain import Checkpoint

    try:
        with path.open("rb") as file:
            saved = json.loads(file.read(_LONGEST_CHECKPOINT))
    except OSError as error:
        raise InvalidRequest(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError):
        raise InvalidRequest(f"{path} is not a checkpoint. Save the reply of /v1/audit/checkpoint as it is.") from None
    return Checkpoint.from_json(saved)


def _archive_files(given: list[Path]) -> list[Path]:
    found = []
    for path in given:
        files = sorted(path.glob("*.jsonl")) if path.is_dir() else [path]
        if not files:
            raise InvalidRequest(f"There is no archive in {path}.")
        found += files
    return found


def _read_public_key(text: str) -> bytes:
    try:
        key = bytes.fromhex(text)
    except ValueError:
        key = b""
    if len(key) != 32:
        raise InvalidRequest("--public-key takes the 64 hexadecimal digits that a checkpoint has as `public_key`.")
    return key


def _say_verification(result: Verification, given: Checkpoint | None) -> None:
    if not result.ok:
        say(f"The log does NOT verify. The first bad position is {result.faults[0].position}.")
        for fault in result.faults:
            say(f"  position {fault.position}: {fault.problem}")
        return
    say(f"The log verifies: {counted(result.events, 'event')}.")
    if result.after:
        say(f"It was read from position {result.after + 1:,}. A signature vouches for what comes before.")
    if given is None:
        say("No checkpoint was given, so a tail that was cut off would not show.")
    elif result.checkpoint is None:
        say(f"The checkpoint, at position {given.seal.position:,}, was NOT compared: that needs the earlier archives.")
    else:
        say(f"It leads through the checkpoint at position {result.checkpoint:,}.")
    if not result.payloads_checked:
        say("Where an archive has no payloads, only its envelopes were checked.")
    elif result.erased:
        say(f"Erasure events account for {counted(result.erased, 'missing payload')}.")
    say(f"The longest that an event waited for its signature was {result.longest_wait.total_seconds():,.1f} s.")


def _say_replayed(case: Replayed) -> None:
    from lockgate.core.encoding import dumps

    say(f"position {case.position}, proposal {case.proposal}: {case.problem or case.outcome}")
    for difference in case.differences:
        before, after = (dumps(value).decode()[:_LONGEST_VALUE] for value in (difference.before, difference.after))
        say(f"  {difference.what}: recorded {before}, now {after}")


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items())
