"""`stancemap demo`"""

from pathlib import Path

from stancemap.cli import options
from stancemap.cli.run import run_and_summarize


def demo(
    out: options.OutputDirectory = Path("demo"),
    methods: options.Methods = None,
    until: options.Until = None,
    assignments: options.Assignments = None,
) -> None:
    """Run a complete study on a built-in synthetic corpus."""
    from stancemap.io.store import Store
    from stancemap.pipeline.demo import prepare_demo

    overrides = options.collect_settings(assignments, {"methods": methods})
    posts, settings = prepare_demo(Store(out.expanduser().absolute()))
    run_and_summarize([posts], out, None, until, settings | overrides)
