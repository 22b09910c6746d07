"""Print each benchmark as a Markdown table. Run it on an idle machine."""

import importlib
import pkgutil
import platform
import sys

import benchmarks
import simmel
from benchmarks.measuring import Row
from simmel.core.running import all_cores

print(f"Simmel {simmel.__version__}, Python {platform.python_version()}, {all_cores()} cores, {platform.machine()}")
for name in sys.argv[1:] or [
    found.name for found in pkgutil.iter_modules(benchmarks.__path__) if found.name != "__main__"
]:
    module = importlib.import_module(f"benchmarks.{name}")
    if hasattr(module, "run"):
        columns = getattr(module, "COLUMNS", ["what", "measured", "target"])
        print(f"\n## {name}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
        for row in module.run():
            print(f"| {' | '.join(row.cells if isinstance(row, Row) else row)} |", flush=True)
