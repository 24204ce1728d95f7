"""The gallery commands: Wang and Ji's analysis, from labelled images or from imported scores."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from qualipred.errors import InputError
from qualipred.gallery.adjustment import EyeAdjustment, adjust_eyes
from qualipred.gallery.identification import Identification, check_size, from_scores
from qualipred.gallery.images import identify, read_gallery
from qualipred.gallery.tuning import Tuning, best_first, settings_to_try, tune, tuning_figures
from qualipred.media.sources import find_sources
from qualipred.performance.counts import too_few_pairs
from qualipred.progress import Progress, silent
from qualipred.study.comparisons import (
    add_copies,
    enrol,
    probes_of,
    references_of,
    require_pairs,
)
from qualipred.study.degraded_copies import cctv_alterations
from qualipred.study.extraction import Extractor, StudySettings
from qualipred.study.opening import open_study
from qualipred.study.references import choose_references
from qualipred.tables.scores import ScoreOptions, read_scores


def identify_images(
    data: Path,
    recognizer: str | Path,
    settings: StudySettings | None = None,
    copies: int = 0,
    unknown: Sequence[Path] = (),
    progress: Progress = silent,
) -> Identification:
    """Enrol one image of each subject. The others are queries, as are the images of ``unknown`` people."""
    labelled = read_gallery(data)
    with open_study(labelled, recognizer, settings, progress) as study:
        extractor, system = study.extractor, study.recognizer
        samples = add_copies(
            extractor, enrol(extractor, labelled, [system]), cctv_alterations(copies), [system]
        )
        if unknown:
            paths = list(dict.fromkeys(str(source.path) for source in find_sources(unknown)))
            if not paths:
                raise InputError(f"{unknown[0]} holds no images.")
            strangers = pd.DataFrame({"path": paths, "subject": "", "reference": False})
            samples = pd.concat([samples, extractor.originals(strangers, [system])], ignore_index=True)
        return replace(identify(extractor, system, samples), summary=study.summary)


def gallery_of_images(
    data: Path, recognizer: str | Path, settings: StudySettings | None = None, progress: Progress = silent
) -> Identification:
    """The gallery alone. A file enrolled under two names stays, since finding it is the point."""
    labelled = read_gallery(data)
    with open_study(labelled, recognizer, settings, progress) as study:
        extractor, system = study.extractor, study.recognizer
        samples = extractor.originals(
            labelled.assign(subject=labelled["subject"].mask(labelled["subject"] == "", labelled["path"]))
        )
        samples = choose_references(samples, extractor.assessor.features)
        return replace(
            identify(extractor, system, samples.drop(probes_of(samples).index)), summary=study.summary
        )


def identify_scores(path: Path, options: ScoreOptions | None = None) -> Identification:
    return from_scores(read_scores(path, replace(options or ScoreOptions(), keep_self=True, uncut=True)))


def adjust_images(
    data: Path,
    recognizer: str | Path,
    settings: StudySettings | None = None,
    fmr: float = 0.01,
    progress: Progress = silent,
) -> tuple[EyeAdjustment, pd.DataFrame, list[str]]:
    """Returns the adjustment, the samples and the study's summary. ``fmr`` needs pairs enough."""
    labelled = read_gallery(data)
    with open_study(labelled, recognizer, settings, progress) as study:
        extractor, system = study.extractor, study.recognizer
        samples = enrol(extractor, labelled)
        require_pairs(samples)
        entries, probes = references_of(samples), probes_of(samples)
        check_size(len(entries), len(probes))
        if fmr * (pairs := len(probes) * (len(entries) - 1)) < 1:
            raise InputError(too_few_pairs(pairs, fmr))
        adjustment = adjust_eyes(extractor, system, probes, entries, extractor.templates(entries, system))
    return adjustment, samples, study.summary


def tune_on_images(
    data: Path,
    recognizer: str | Path,
    settings: StudySettings | None = None,
    choices: Mapping[str, Sequence[str]] | None = None,
    progress: Progress = silent,
) -> Tuning:
    settings = settings or StudySettings()
    labelled, tried = read_gallery(data), settings_to_try(recognizer, settings, choices)
    with Extractor(settings, progress) as extractor:
        return tune(extractor, recognizer, enrol(extractor, labelled), tried)


def tune_on_scores(paths: Sequence[Path], options: ScoreOptions | None = None) -> Tuning:
    """Each file holds one setting's scores of the same gallery."""
    if len(paths) < 2:
        raise InputError("Give --scores once for each setting, and at least twice.")
    rows, said, gallery = [], [], None
    for path in paths:
        found = identify_scores(path, options)
        if found.self_scores_guessed:
            raise InputError(
                f"{path} lacks each entry's score against itself, which decides f. Add those scores, or "
                "write the file with 'gallery check --scores-out'."
            )
        gallery = gallery or set(found.entries["subject"])
        if gallery != set(found.entries["subject"]):
            raise InputError(f"{path} and {paths[0]} hold different galleries, whose f cannot be compared.")
        rows.append({"scores": str(path), **tuning_figures(found)})
        said += [f"{path}: {note}" for note in found.notes]
    return Tuning(best_first(rows), said)
