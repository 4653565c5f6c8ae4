"""`riskbounds report` and `riskbounds compare`, which work from saved results."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from riskbounds.cli.statuses import AS_DECLARED, NOT_AS_DECLARED
from riskbounds.support.options import DEFAULT_REPORT


def add_to(commands: Any) -> None:
    report = commands.add_parser("report", help="make the page, summary and badges from saved results")
    report.add_argument("folder", nargs="?", type=Path, default=DEFAULT_REPORT, metavar="DIR")
    report.set_defaults(run=_report)
    compare = commands.add_parser(
        "compare", help="fail if two report folders differ in a verdict, or hold a stale one"
    )
    compare.add_argument("folders", nargs=2, type=Path, metavar="DIR")
    compare.set_defaults(run=_compare)


def _report(args: Namespace) -> int:
    from riskbounds.report_folder import refresh

    print(f"Report: {refresh(args.folder)}")
    return AS_DECLARED


def _compare(args: Namespace) -> int:
    from riskbounds.results.records import read_results

    both = [read_results(folder) for folder in args.folders]
    one, other = ({result.id: result.verdict for result in results.claims} for results in both)
    changed = [id for id in one | other if one.get(id) != other.get(id)]
    for id in changed:
        print(
            f"{id}: {one.get(id, 'absent')} in {args.folders[0]}, {other.get(id, 'absent')} in {args.folders[1]}"
        )
    print(f"{len(changed)} of {len(one | other)} verdicts differ")
    stale = {folder: results.kept for folder, results in zip(args.folders, both, strict=True) if results.kept}
    for folder, kept in stale.items():
        print(f"Stale in {folder}, as its last run did not check them: {', '.join(one.id for one in kept)}")
    return NOT_AS_DECLARED if changed or stale else AS_DECLARED
