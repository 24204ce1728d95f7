"""Train a new analyser and rebuild every shipped profile: ``python -m training``."""

import subprocess
import sys

# Each step is a process of its own, since it loads what the one before it wrote.
for step in ("analyser", "recognizers", "profiles", "check_answers"):
    if status := subprocess.run([sys.executable, "-m", f"training.{step}"], check=False).returncode:
        sys.exit(status)
