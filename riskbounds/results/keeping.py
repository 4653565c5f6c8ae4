"""Which verdicts of a folder's earlier results stay beside those of a new run."""

import copy
from dataclasses import replace
from pathlib import Path

from riskbounds.results.records import (
    RESULTS,
    Result,
    Results,
    documents_of,
    may_declare_claims,
    natural_order,
    read_verdicts,
    read_witness,
)
from riskbounds.support.errors import Refusal
from riskbounds.support.options import DEFAULT_REPORT


def is_scratch(folder: Path) -> bool:
    return folder.name == DEFAULT_REPORT.name


def earlier_results(folder: Path) -> Results:
    """Without their witnesses. A damaged file counts as empty in the scratch folder, and is refused elsewhere."""
    try:
        return read_verdicts(folder) if (folder / RESULTS).exists() else Results([])
    except Refusal:
        if is_scratch(folder):
            return Results([])
        raise


def _is_gone(old: Result, new: Results, same_suite: bool) -> bool:
    """Whether the run shows that this claim no longer exists. In doubt, it does."""
    if old.id in new.not_run:
        return False
    if any(result.source == old.source for result in new.claims):
        return True
    # Paths start at the folder of the run, so a file of another suite may only seem to be missing.
    return same_suite and old.source is not None and not may_declare_claims(Path(old.source))


def _is_displaced(old: Result, fresh: Result) -> bool:
    """Whether the same id now stands for the claim of another file, while the old file is still there."""
    return old.source != fresh.source and (old.source is None or Path(old.source).exists())


def _with_witnesses(folder: Path, old: Result, notes: list[str]) -> Result:
    whole = copy.deepcopy(old)
    for kind, (holder, key) in documents_of(vars(whole)).items():
        try:
            holder[key] = read_witness(folder, holder[key])
        except Refusal as refusal:
            setattr(whole, kind, None)
            notes.append(
                f"The verdict on {old.id} is kept without a {'proof' if kind == 'proof' else 'witness'}: {refusal}"
            )
    return whole


def with_earlier_verdicts(folder: Path, new: Results, whole: bool) -> tuple[Results, list[str]]:
    """The results to save, and a line for the user on each thing that could not be kept.

    `whole` says that the run was given folders, and not single files. The scratch folder starts afresh for such
    a run if it left nothing out, and for any run of another suite.
    """
    earlier, fresh = earlier_results(folder), {result.id: result for result in new.claims}
    places = {(result.id, result.source) for result in new.claims}
    same_suite = any((old.id, old.source) in places or old.id in new.not_run for old in earlier.claims)
    if is_scratch(folder) and (not same_suite or (whole and not new.not_run)):
        return new, []
    kept, notes = [], list[str]()
    for old in earlier.claims:
        was = f"{old.id} of {old.source or 'the paper'} ({old.verdict})"
        if old.id in fresh:
            notes += [f"Replaced by another claim with its id: {was}"] * _is_displaced(old, fresh[old.id])
        elif _is_gone(old, new, same_suite):
            notes.append(f"Dropped, as the claim no longer exists: {was}")
        else:
            kept.append(replace(_with_witnesses(folder, old, notes), kept_from=earlier.origin_of(old)))
    if not kept:
        return new, notes
    ids = {result.id for result in kept}
    # One file of a suite must not give its title to the report of all.
    subject = earlier.subject | {"commit": new.subject.get("commit")} if same_suite else new.subject
    merged = replace(
        new,
        claims=sorted(new.claims + kept, key=lambda result: natural_order(result.id)),
        not_run=sorted(ids.union(new.not_run), key=natural_order),
        subject=subject,
        witness_paths={id: paths for id, paths in earlier.witness_paths.items() if id in ids},
    )
    return merged, notes
