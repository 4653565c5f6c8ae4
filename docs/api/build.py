"""Write the API reference, from the docstrings, into the folder that is named. `make reference` runs this."""

import dataclasses
import inspect
import re
import sys
from pathlib import Path

from hypothesis.strategies import SearchStrategy
from pdoc import doc, render

import riskbounds
from riskbounds import algorithms, losses, strategies
from riskbounds.claims import declaration
from riskbounds.quantities import elementary

PACKAGES = (riskbounds, losses, strategies)
PUBLIC = {name: getattr(package, name) for package in PACKAGES for name in package.__all__}

# A class also has members for the engine's use. These are the ones for users, inherited or not.
_RISK = "risk gradient hessian minimum gap least_curvature"
_RUNS = "run trajectory trace"
MEMBERS = {
    "Assumption": "SMOOTH NONDEGENERATE CONVEX STRICT_SADDLE",
    "Chooser": "real scale size integer option flag array draw",
    "Constant": "run",
    "CurvatureDescent": "run",
    "Domain": "project",
    "ERM": "run",
    "Erratic": "run",
    "Event": "on",
    "FirstOrderOptimizer": f"{_RUNS} update init look_ahead step_size coefficients each_step",
    "FoundInstance": "points problem loss gradient",
    "Instance": "declare derived holds_everywhere meets why_not largest_alpha",
    "Loss": "at_atoms constants",
    "Oracle": "value gradient hessian project",
    "PerturbedGD": "run",
    "Problem": f"{_RISK} L0 L1 L2 M D d mu lam alpha pl H0 H1 K f local_minimum point project holds_everywhere "
    "samples neighbours training_set coupled n prox argmin line_search",
    "Quantity": "low value high named replaced",
    "Sample": f"n {_RISK} minimum_near",
    "StepFunction": _RUNS,
    "Sum": "risk gradient minimum gap zero prox resolvent argmin L1 mu",
    "Trace": "w losses gradients regret state",
    "Matrix": "value T d named",
    "Vector": "value coordinate sum max min d named replaced",
}
# Users receive, subclass or catch these, and never call their constructors.
NOT_CALLED = {
    "Assumption",
    "Chooser",
    "Event",
    "FoundInstance",
    "Loss",
    "Matrix",
    "Oracle",
    "Quantity",
    "Sample",
    "Sum",
    "Trace",
    "Vector",
}
# A variable does not carry its docstring, so that is read where the variable is defined.
DEFINED_IN = {"Algorithm": algorithms, "Statement": declaration, "e": elementary}


def as_markdown(docstring: str) -> str:
    """Markdown would take the stars of w* and the brackets of <x, w> for markup."""

    def escaped(match: re.Match[str]) -> str:
        return match[0] if match[0].startswith("`") else f"&#{ord(match[0])};"

    return "\n\n".join(
        paragraph if paragraph.startswith(("    ", ">>>")) else re.sub(r"`[^`]*`|[*<\[]", escaped, paragraph)
        for paragraph in docstring.split("\n\n")
    )


def constructor(cls: doc.Class) -> doc.Function:
    """With all arguments, also the inherited ones, and the value of each default that a factory makes."""
    function = doc.Function(cls.modulename, f"{cls.qualname}.__init__", cls.obj.__init__, cls.taken_from)
    if issubclass(cls.obj, tuple):
        function = cls.members["__init__"]
    function.docstring = ""
    fields = dataclasses.fields(cls.obj) if dataclasses.is_dataclass(cls.obj) else ()
    made = {one.name: one.default_factory() for one in fields if callable(one.default_factory)}
    function.signature = function.signature.replace(
        parameters=[
            one.replace(default=made.get(name, one.default))
            for name, one in function.signature.parameters.items()
        ]
    )
    return function


def keep_public_members(cls: doc.Class) -> None:
    members = {name: cls.members[name] for name in MEMBERS.get(cls.name, "").split()}
    if cls.name not in NOT_CALLED and not issubclass(cls.obj, Exception):
        members = {"__init__": constructor(cls)} | members
    for member in members.values():
        member.docstring = as_markdown(member.docstring)
    cls.members, cls.own_members, cls.inherited_members = members, list(members.values()), {}
    cls.bases = [
        (module, name, name) for module, name, _ in cls.bases if name in PUBLIC or module == "builtins"
    ]
    cls.decorators = []


def documented(name: str) -> doc.Module:
    package = sys.modules[name]
    # pdoc reads a module's dictionary, where names that are handed out on first use are missing.
    vars(package).update({name: PUBLIC[name] for name in package.__all__})
    module = doc.Module(package)
    for name, member in module.members.items():
        if isinstance(member, doc.Class):
            keep_public_members(member)
        elif inspect.isfunction(member.obj):
            member.decorators = []
            if "__signature__" in vars(PUBLIC[name]):
                # pdoc looks behind `searchable`, which supplies the first argument and wraps the result.
                _, *parameters = member.signature.parameters.values()
                drawn = SearchStrategy[member.signature.return_annotation]
                member.signature = member.signature.replace(parameters=parameters, return_annotation=drawn)
        else:
            member.docstring = doc.Module(DEFINED_IN[name]).members[name].docstring
        member.docstring = as_markdown(member.docstring)
    return module


def build(folder: Path) -> None:
    render.configure(
        docformat="google", search=False, show_source=False, template_directory=Path(__file__).parent
    )
    modules = {package.__name__: documented(package.__name__) for package in PACKAGES}
    pages = {
        f"{name.replace('.', '/')}.html": render.html_module(one, modules) for name, one in modules.items()
    }
    for name, page in (pages | {"index.html": render.html_index(modules)}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(page, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    build(Path(sys.argv[1]))
