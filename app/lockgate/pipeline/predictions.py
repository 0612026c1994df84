"""Writes down how a step should leave the records that it changes, for its reply and for read-back."""

from __future__ import annotations

from lockgate.core.decision.decide import StepDecision
from lockgate.core.decision.effects import type_at
from lockgate.core.decision.record_change import RecordChange
from lockgate.core.language.containers import value_at
from lockgate.core.language.values import to_json
from lockgate.core.pack.model import Pack
from lockgate.store.ledger.proposal import FieldEffect, Prediction


def predictions_of(pack: Pack, decided: StepDecision) -> tuple[Prediction, ...]:
    return tuple(_prediction(pack, change) for change in decided.changes)


def _prediction(pack: Pack, change: RecordChange) -> Prediction:
    entity = change.entity
    effects = tuple(
        FieldEffect(
            ".".join((effect.fact, *path)),
            path,
            to_json(value_at(change.before, path)),
            to_json(value_at(change.after, path)),
            effect.value.type.holds_personal
            or type_at(entity.record, path).holds_personal
            or any(type_at(entity.record, path[:depth]).personal for depth in range(len(path))),
        )
        for path, effect in change.effects.items()
    )
    record_id = dict(zip(entity.args, to_json(change.args), strict=True))
    personal_id = any(arg.personal for arg in entity.args.values())
    return Prediction(
        pack.name, entity.name, record_id, personal_id, to_json(change.after), effects, tuple(change.free)
    )
