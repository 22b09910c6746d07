"""Print each benchmark as a Markdown table. Run it on an idle machine."""

import importlib
import pkgutil
import platform
import sys

import benchmarks
import simmel
from simmel.core.running import all_cores

print(f"Simmel {simmel.__version__}, Python {platform.python_version()}, {all_cores()} cores, {platform.machine()}")
for name in sys.argv[1:] or [
    found.name for found in pkgutil.iter_modules(benchmarks.__path__) if found.name != "__main__"
]:
    module = importlib.import_module(f"benchmarks.{name}")
    if hasattr(module, "run"):
        print(f"\n## {name}\n\n| what | measured | target |\n|---|---|---|")
        for row in module.run():
            print(
                f"| {row.what} | {row.measured} | {row.target}{' **missed**' if row.met is False else ''} |", flush=True
            )
