"""Store the answers of ``qualipred check``. Run it after a change that is meant to alter results."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from qualipred.faces.detection import load_detector
from qualipred.installation.sample_run import SAMPLE, SampleRun
from qualipred.installation.stages import ANSWERS
from qualipred.workflows.demo import sample_clip
from training.data import SHARED


def answers_as_json(models_dir: Path | None) -> str:
    with TemporaryDirectory() as folder:
        exact = json.dumps(SampleRun(Path(folder), models_dir).answers(), allow_nan=False)
    rounded = json.loads(exact, parse_float=lambda text: float(f"{float(text):.5g}"))
    return json.dumps(rounded, separators=(",", ":"))


def main() -> None:
    # The clip is stored because encoders differ between machines.
    if not SAMPLE.exists():
        SAMPLE.write_bytes(sample_clip().read_bytes())
    folders = {load_detector(folder).name: folder for folder in (None, SHARED / "models")}
    if len(folders) < 2:
        sys.exit(
            "Each detector needs answers: keep YuNet's file in the shared models, and in no other folder."
        )
    lines = (f'"{detector}":{answers_as_json(folder)}' for detector, folder in folders.items())
    ANSWERS.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
    print(f"Stored the answers for {' and '.join(folders)} in {ANSWERS}.")


if __name__ == "__main__":
    main()
