"""Store the answers of ``qualipred check``. Run it after a change that is meant to alter results."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from qualipred.installation.sample_run import SAMPLE, SampleRun
from qualipred.installation.stages import ANSWERS
from qualipred.workflows.demo import sample_clip


def main() -> None:
    # The clip is stored because encoders differ between machines.
    if not SAMPLE.exists():
        SAMPLE.write_bytes(sample_clip().read_bytes())
    with TemporaryDirectory() as folder:
        answers = SampleRun(Path(folder)).answers()
    rounded = json.loads(
        json.dumps(answers, allow_nan=False), parse_float=lambda text: float(f"{float(text):.5g}")
    )
    lines = (
        f"{json.dumps(name)}:{json.dumps(part, separators=(',', ':'))}" for name, part in rounded.items()
    )
    ANSWERS.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
    print(f"Stored the answers for {len(answers['faces']['frame'])} faces in {ANSWERS}.")


if __name__ == "__main__":
    main()
