"""Checks, uploads, compares and downloads versions."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Mapping

from lockgate.authoring import checking, diffs, summary, table_summary
from lockgate.authoring.pack_cache import Files, PackRef, not_loading
from lockgate.authoring.results import Check, Diff
from lockgate.core.errors import InvalidRequest, TooLarge
from lockgate.core.pack import limits
from lockgate.core.pack.diagnostics import PackError
from lockgate.core.pack.files import check_files
from lockgate.pipeline.gateway import Gateway
from lockgate.store.db.paging import Page, page_of
from lockgate.store.identity.principals import Actor, Principal
from lockgate.store.registry import history, submissions
from lockgate.store.registry.history import Activation, Version
from lockgate.store.registry.submissions import Submission
from lockgate.usecases.publishing.access import AUTHOR_OR_PUBLISHER, READERS
from lockgate.usecases.publishing.worker_pool import WorkerKind, in_worker

LONGEST_COMMENT = 2000


class Uploaded(Version):
    new: bool  # false if these very files were stored already, under their first author
    check: Check


async def find(gateway: Gateway, reader: Principal, pack: str, reference: str) -> Version:
    reader.require(*READERS)
    return await history.find_version(gateway.db, pack, reference)


async def newest(gateway: Gateway, reader: Principal) -> list[Version]:
    """Returns the newest version of every pack, in the order of their names."""
    reader.require(*READERS)
    return await history.newest_versions(gateway.db)


async def current(gateway: Gateway, reader: Principal, pack: str) -> Version:
    """Returns a pack's active version, or its newest if none is active."""
    reader.require(*READERS)
    return await history.active_or_newest(gateway.db, pack)


async def list_versions(
    gateway: Gateway, reader: Principal, pack: str, before: int | None, limit: int
) -> Page[Version]:
    """Lists a pack's versions, the newest first."""
    reader.require(*READERS)
    found = await history.versions(gateway.db, pack, limit + 1, before)
    return page_of(found, limit, lambda version: version.number)


async def list_activations(
    gateway: Gateway, reader: Principal, pack: str, before: int | None, limit: int
) -> Page[Activation]:
    """Lists who made which version of a pack active, the newest first."""
    reader.require(*READERS)
    found = await history.activations(gateway.db, pack, limit + 1, before)
    return page_of(found, limit, lambda activation: activation.id)


async def merge_files(gateway: Gateway, texts: Mapping[str, str | None], base: Version | None) -> dict[str, bytes]:
    """Returns the files of `base`, with these in their place. None removes one."""
    if len(texts) > 2 * limits.FILES:
        raise TooLarge(f"A pack has at most {limits.FILES} files. Merge some.")
    return overlay(
        await gateway.registry.files(base.digest) if base else {},
        {name: None if text is None else text.encode() for name, text in texts.items()},
    )


def overlay(files: Files, changes: Mapping[str, bytes | None]) -> dict[str, bytes]:
    return {name: content for name, content in sorted({**files, **changes}.items()) if content is not None}


def check_names_and_sizes(files: Files) -> None:
    """Refuses files that cannot be a pack, by their names and sizes alone."""
    try:
        check_files({name: len(content) for name, content in files.items()})
    except PackError as error:
        raise not_loading(error) from None
    # Such a version could not be downloaded as the folder that it claims to be.
    folded = [name.casefold() for name in files]
    for name in folded:
        if folded.count(name) > 1 or any(other.startswith(f"{name}/") for other in folded):
            raise InvalidRequest(f'Two files or folders are named "{name}", letter case aside. Rename one.')


async def check(gateway: Gateway, reader: Principal, ref: PackRef) -> Check:
    reader.require(*(READERS if isinstance(ref, str) else AUTHOR_OR_PUBLISHER))
    return await in_worker(gateway, WorkerKind.CHECKS, checking.check, ref)


async def summarise(gateway: Gateway, reader: Principal, ref: PackRef) -> summary.PackSummary:
    reader.require(*READERS)
    return await in_worker(gateway, WorkerKind.CHECKS, summary.summarise, ref)


async def table_rows(
    gateway: Gateway, reader: Principal, version: Version, name: str, start: int, most: int
) -> table_summary.TableSummary:
    reader.require(*READERS)
    return await in_worker(gateway, WorkerKind.CHECKS, table_summary.table_rows, version.digest, name, start, most)


async def diff(gateway: Gateway, reader: Principal, old: PackRef | None, new: PackRef) -> Diff:
    reader.require(*READERS)
    return await in_worker(gateway, WorkerKind.CHECKS, diffs.diff, old, new)


async def upload(gateway: Gateway, actor: Actor, files: Files, comment: str, base: Version | None = None) -> Uploaded:
    """Stores files as a new version.

    A version that does not load is refused. One whose tests fail is kept, and can never be activated. Files
    that are stored already keep their version, which is submitted again, under this author and comment.
    """
    author = actor.principal
    author.require("author")
    comment = comment.strip()
    if not comment:
        raise InvalidRequest("Say in a comment what this version changes, and why.")
    name, digest, found = await check_loads(gateway, author, files)
    if base and base.pack != name:
        raise InvalidRequest(f'These files name the pack "{name}", but they are a change to "{base.pack}".')
    base = base or await history.active_version(gateway.db, name)
    parent = base.digest if base else None
    new = await gateway.registry.store(name, files, author.name, comment, user=actor.user, base=parent)
    submission = Submission(author=author.name, user=actor.user, comment=comment, base=parent, created_at=gateway.now())
    await submissions.add(gateway.db, name, digest, submission, logged=new)
    version = await history.find_version(gateway.db, name, digest)
    return Uploaded(**version.model_dump(), new=new, check=found)


async def check_loads(gateway: Gateway, author: Principal, files: Files) -> tuple[str, str, Check]:
    """Returns the pack's name, the files' digest and their check, or refuses them with every error."""
    check_names_and_sizes(files)
    found = await check(gateway, author, files)
    if found.pack is None or found.digest is None:
        first = found.errors[0]
        more = f" There are {len(found.errors)} errors in all." if len(found.errors) > 1 else ""
        detail = f"The pack does not load. {first.file}:{first.line}:{first.column}  {first.message}{more}"
        raise InvalidRequest(detail, errors=[error.model_dump() for error in found.errors])
    return found.pack, found.digest, found


def archive(pack: str, files: Files) -> bytes:
    """Makes a zip file of one folder, with the same bytes for the same files."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as zipped:
        for name, content in files.items():
            entry = zipfile.ZipInfo(f"{pack.lstrip('.') or 'pack'}/{name}")
            entry.external_attr = 0o100644 << 16
            zipped.writestr(entry, content)
    return buffer.getvalue()
