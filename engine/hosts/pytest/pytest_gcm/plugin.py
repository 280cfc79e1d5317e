"""The marker `gcm_budget`, the fixture of that name, and the options for baselines."""

import contextlib
import itertools
import os
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ContextManager

import pytest

from .child import Child, Failure
from .region import Region

COLLECTOR_EVENTS = ["gc.pause", "gc.collection"]

_idle_children: list[Child] = []


class GcmWarning(UserWarning):
    """A test is within its budgets, but there is something to know about its figures."""


class _Test:
    """What gcm measures under one name: one region or several."""

    def __init__(self, child: Child, wanted: list[str], ops: int) -> None:
        self._child = child
        self._wanted = wanted
        self._ops = ops
        self.regions: list[Region] = []

    def region(self) -> Region:
        self.regions.append(Region(self._child, self._wanted, self._ops))
        return self.regions[-1]


@contextlib.contextmanager
def _checked(
    config: pytest.Config,
    name: str,
    budgets: Sequence[str],
    *,
    ops: int = 1,
    metrics: Sequence[str | os.PathLike[str]] = (),
    set: Sequence[str] = (),
) -> Iterator[_Test]:
    __tracebackhide__ = True
    fields: list[tuple[str, object]] = [
        ("protocol", 1),
        ("name", name),
        ("pid", os.getpid()),
        ("tid", threading.get_native_id()),
        ("baseline", _absolute(config, "gcm_baseline")),
        ("save", _absolute(config, "gcm_save_baseline")),
    ]
    fields += [("budget", budget) for budget in budgets]
    fields += [("metric", _metric(config, os.fspath(metric))) for metric in metrics]
    fields += [("set", setting) for setting in set]
    child = None
    try:
        child = _idle_children.pop() if _idle_children else Child()
        test = _Test(child, child.ask("open", fields).split(), ops)
        yield test
        closing = [("reports", kind) for kind in COLLECTOR_EVENTS]
        if any(region.was_shared for region in test.regions):
            closing += [("shared", kind) for kind in ["gc.alloc", *COLLECTOR_EVENTS]]
        notes = child.ask("close", closing)
        _idle_children.append(child)
        child = None
    except Failure as failure:
        raise pytest.fail.Exception(f"gcm: {failure}", pytrace=False) from None
    finally:
        # An exception may have come between a request and its reply, so this child is not used again.
        if child:
            child.close()
    if notes:
        warnings.warn(GcmWarning(notes))


def _absolute(config: pytest.Config, option: str) -> str | None:
    path = config.getoption(option)
    return str(config.invocation_params.dir / path) if path else None


def _metric(config: pytest.Config, metric: str) -> str:
    return str(config.invocation_params.dir / metric) if metric.endswith(".lua") else metric


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("gcm")
    group.addoption("--gcm-save-baseline", metavar="DIR", help="Save the values of each budget here.")
    group.addoption("--gcm-baseline", metavar="DIR", help="Fail a test whose values are worse than these.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "gcm_budget(*budgets, ops=1, metrics=(), set=(), warmup=0, repeat=1): "
        "fail the test if it breaks a budget, such as 'alloc.bytes < 1MB'.",
    )


def pytest_unconfigure() -> None:
    while _idle_children:
        _idle_children.pop().close()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    # The markers of the module and the class come first, so that the test's own options win.
    markers = list(item.iter_markers("gcm_budget"))[::-1]
    if not markers:
        return
    budgets = [budget for marker in markers for budget in marker.args]
    options = {name: value for marker in markers for name, value in marker.kwargs.items()}
    warmup = options.pop("warmup", 0)
    repeat = options.pop("repeat", 1)
    run = item.runtest

    def run_measured() -> None:
        __tracebackhide__ = True
        delattr(item, "runtest")
        for _ in range(warmup):
            run()
        with _checked(item.config, item.nodeid, budgets, **options) as test:
            for _ in range(repeat):
                with test.region():
                    run()

    # A hook wrapper would measure the other plugins' wrappers too, and may not raise in pluggy 1.0.
    setattr(item, "runtest", run_measured)


class _Block:
    """Nothing runs between the region's edges and the block's, as it would in a generator."""

    def __init__(self, checked: ContextManager[_Test]) -> None:
        self._checked = checked

    def __enter__(self) -> None:
        __tracebackhide__ = True
        self._region = self._checked.__enter__().region()
        self._region.__enter__()

    def __exit__(self, kind: Any, error: Any, trace: Any) -> None:
        __tracebackhide__ = True
        try:
            self._region.__exit__(kind, error, trace)
        except Failure as failure:
            kind, error, trace = Failure, failure, None
        self._checked.__exit__(kind, error, trace)


@pytest.fixture
def gcm_budget(request: pytest.FixtureRequest) -> Callable[..., ContextManager[None]]:
    """`with gcm_budget("alloc.bytes/op < 100", ops=1000):` holds a part of a test to budgets."""
    numbers = itertools.count(1)

    def block(*budgets: str, **options: Any) -> ContextManager[None]:
        name = f"{request.node.nodeid}#{next(numbers)}"
        return _Block(_checked(request.config, name, budgets, **options))

    return block
