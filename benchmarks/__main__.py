"""Run every speed benchmark that needs no argument, each in its own process. docs/speed.md describes them."""

import subprocess
import sys

LIBRARY = ("effects", "measures", "giants", "ranking", "exposures", "louvain", "reading", "scaling")
WORKFLOW = ("commands", "overhead", "cores", "studies")

for name in LIBRARY + WORKFLOW:
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
