"""The results of a scan as one table, which is the same in whatever order they came."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from qualipred.errors import InputError
from qualipred.faces.alignment import LANDMARK_COLUMNS
from qualipred.faces.linking import link_tracks
from qualipred.faces.units import FaceRows, UnitResult
from qualipred.media.sources import Source, natural_key

if TYPE_CHECKING:
    import pandas as pd

BOX_COLUMNS = ("x", "y", "w", "h")


def face_table(results: Iterable[UnitResult]) -> "pd.DataFrame":
    """A row for each face, for each source without one, and for each source that could not be read in full.

    ``status`` is ``ok``, ``no_face`` or ``unreadable``. Tracks count from 1 through all sources.
    ``attrs`` holds the ``assessor``'s identity and the names of its ``features``.
    """
    import pandas as pd

    by_source: dict[Source, list[UnitResult]] = {}
    for result in results:
        by_source.setdefault(result.unit.source, []).append(result)
    measured = {(r.assessor_identity, r.feature_names) for rs in by_source.values() for r in rs if r.examined}
    if len(measured) > 1:
        raise InputError("These faces were measured by different assessors. Measure them all again with one.")
    identity, names = measured.pop() if measured else ("", ())

    sources = sorted(by_source, key=lambda source: (natural_key(str(source.path)), source.stream))
    parts, tracks, faceless = [FaceRows.empty(len(names))], [np.empty(0, np.int64)], []
    next_track = 1
    for source in sources:
        faces, track = _source_faces(source, by_source[source])
        parts.append(faces)
        tracks.append(track + next_track)
        next_track += track.max(initial=-1) + 1
        if remark := _remark(by_source[source], len(faces)):
            faceless.append((str(source.path), source.stream, *remark))

    counts = [len(part) for part in parts[1:]]
    table = rows_table(FaceRows.concatenate(parts), names)
    table["track"] = pd.array(np.concatenate(tracks), "Int64")
    paths = np.array([str(source.path) for source in sources], object)
    table.insert(0, "source", pd.Series(paths.repeat(counts), dtype=str))
    table.insert(1, "stream", np.array([source.stream for source in sources], int).repeat(counts))
    if faceless:
        others = pd.DataFrame(faceless, columns=["source", "stream", "status", "message"])
        others = others.assign(picture_type="", damaged=False, repeated=False)
        table = pd.concat([table, others], ignore_index=True)
    table.attrs = {"assessor": identity, "features": names}
    return table


def rows_table(faces: FaceRows, feature_names: tuple[str, ...]) -> "pd.DataFrame":
    """The columns of ``face_table`` but for ``source`` and ``stream``."""
    import pandas as pd

    return pd.DataFrame(
        {
            "frame": pd.array(faces.frame, "Int64"),
            "time_s": faces.time_s,
            "track": pd.array(faces.track, "Int64"),
            **dict(zip(BOX_COLUMNS, faces.boxes.T, strict=True)),
            "status": "ok",
            **dict(zip(feature_names, faces.features.T, strict=True)),
            **dict(zip(LANDMARK_COLUMNS, faces.landmarks.reshape(-1, 10).T, strict=True)),
            "confidence": faces.confidence,
            "detector_score": faces.detector_score,
            "picture_type": faces.picture_type,
            "damaged": faces.damaged,
            "repeated": faces.repeated,
            "message": "",
        },
        copy=False,
    )


def _source_faces(source: Source, results: list[UnitResult]) -> tuple[FaceRows, np.ndarray]:
    if len(results) == 1 and source.kind == "image":
        return results[0].faces, np.arange(len(results[0].faces))
    results = sorted(results, key=lambda result: (result.faces.frame[:1].tolist(), result.unit.key))
    faces = FaceRows.concatenate([result.faces for result in results])
    piece = np.concatenate([(number << 32) + result.faces.track for number, result in enumerate(results)])
    order = np.argsort(faces.frame, kind="stable")
    faces = faces[order]
    if source.kind == "image":
        return faces, np.arange(len(faces))
    return faces, link_tracks(faces.frame, faces.time_s, faces.boxes, piece[order])


def _remark(results: list[UnitResult], faces: int) -> tuple[str, str] | None:
    """The status and message of a source's own row, if it needs one."""
    results = sorted(results, key=lambda result: result.unit.span.start if result.unit.span else 0)
    lost = [str(loss) for result in results for loss in result.losses]
    errors = list(dict.fromkeys(result.error for result in results if result.error))
    if errors or lost:
        return "unreadable", " ".join(errors + lost[:5]) + (f" And {len(lost) - 5} more." if lost[5:] else "")
    if faces:
        return None
    examined = sum(len(span) for result in results for span in result.examined)
    if not examined:
        return "no_face", "Not examined: it has no frames in the chosen range of time."
    return "no_face", "No face was found" + (f" in {examined} frames." if examined > 1 else ".")
