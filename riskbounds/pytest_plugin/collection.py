"""Turning the claims of each collected file into tests, one for each claim."""

import ast
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import Any

import pytest

from riskbounds.claims import registry
from riskbounds.support.errors import InvalidInput


def _ids_written_in(file: Path) -> list[str]:
    """For a file that skipped itself before it could declare its claims."""
    tree = ast.parse(file.read_bytes())
    imported = (getattr(node, "module", None) or getattr(node, "name", None) for node in ast.walk(tree))
    if not any(str(name).partition(".")[0] == "riskbounds" for name in imported):
        return []
    return list(_ids_below(tree))


def _ids_below(node: ast.AST) -> Iterator[str]:
    parts: Iterable[ast.AST] = ast.iter_child_nodes(node)
    match node:
        case ast.Call(ast.Name("claim") | ast.Attribute(_, "claim"), [first, *_]):
            yield str(first.value) if isinstance(first, ast.Constant) else ast.unparse(first)
        case ast.FunctionDef(name) if name.startswith("test"):
            # A claim in the body of a test is that test's business.
            parts = node.decorator_list
    for part in parts:
        yield from _ids_below(part)


def _precedence(item: Any) -> tuple[bool, int, bool]:
    """A claim is best run in the file that declares it, inside its class, and under its id."""
    claim = item.riskbounds_claim
    return item.path.resolve() == claim.source.resolve(), len(item.listchain()), item.name == claim.id


class Collection:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.claims: list[Any] = []
        """Those of every file that was read, whether or not they are selected."""
        self.skipped: dict[str, str] = {}
        """The ids of claims whose whole file was skipped, with the reason."""
        self.errors: list[str] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, obj: object) -> list[pytest.Item] | None:
        """pytest must not take a claim for an ordinary test."""
        if not registry.used():
            return None
        from riskbounds.claims.declaration import Claim

        return [] if isinstance(obj.__func__ if isinstance(obj, staticmethod) else obj, Claim) else None

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        report = yield
        # The collectors of doctests are Modules too.
        if not isinstance(collector, pytest.Module | pytest.Class) or "Doctest" in type(collector).__name__:
            return report
        if report.skipped and isinstance(collector, pytest.Module):
            self.skipped |= dict.fromkeys(_ids_written_in(collector.path), report.longrepr[-1])
        elif report.passed and registry.used():
            try:
                report.result += self._items(collector)
            except InvalidInput as error:
                self.errors.append(f"{collector.path.name}: {error}")
        return report

    def _items(self, collector: pytest.Module | pytest.Class) -> list[pytest.Item]:
        from riskbounds.claims.loading import claims_in
        from riskbounds.pytest_plugin.items import ClaimItem

        namespace = {
            name: value.__func__ if isinstance(value, staticmethod) else value
            for name, value in vars(collector.obj).items()
        }
        asked_for = {argument.rpartition("::")[2] for argument in self.config.args if "::" in argument}
        items: list[pytest.Item] = []
        for claim in claims_in(namespace).values():
            self.claims.append(claim)
            names = {claim.__name__, *(name for name, value in namespace.items() if value is claim)}
            # pytest finds `file.py::name` by the names of its tests, so a name that is asked for gets a test too.
            for name in (claim.id, *sorted(names & asked_for - {claim.id})):
                item = ClaimItem.from_parent(collector, name=name, claim=claim)
                item.extra_keyword_matches |= {claim.id, *names}
                if item.get_closest_marker("parametrize"):
                    raise InvalidInput(
                        f"{claim.id} cannot be parametrized; draw the values, or declare a claim for each in a loop"
                    )
                items.append(item)
        return items

    def once_each(self, items: list[pytest.Item]) -> list[Any]:
        """Drops the further tests of a claim that is named or imported twice. Gives the tests of claims."""
        tests: list[Any] = [item for item in items if hasattr(item, "riskbounds_claim")]
        if not tests:
            return []
        from riskbounds.claims.loading import by_id

        try:
            by_id(self.claims, same_file_again=True)
        except InvalidInput as error:
            self.errors.append(str(error))
        best = {item.riskbounds_claim.id: item for item in sorted(tests, key=_precedence)}
        # By identity, because pytest may list one test twice, or two tests under one name.
        kept = {id(item): item for item in items if item not in tests or item in best.values()}
        items[:] = kept.values()
        return [item for item in items if hasattr(item, "riskbounds_claim")]

    def left_out(self) -> dict[str, str]:
        """The claims that pytest met and made no test of, with the reason."""
        collected = {claim.id for claim in self.claims}
        return self.skipped | {
            declaration.id: "it is declared on behalf of a conftest.py; import it in a test file"
            for plugin in self.config.pluginmanager.get_plugins()
            for declaration in registry.recorded_in(getattr(plugin, "__dict__", {}))
            if declaration.id not in collected
        }
