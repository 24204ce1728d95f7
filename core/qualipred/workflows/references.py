"""Measure a reference photo, and keep it in a case."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from qualipred.case.footage import file_sha256
from qualipred.case.store import Case
from qualipred.errors import InputError
from qualipred.faces.units import ScanSettings
from qualipred.media.signatures import identify
from qualipred.media.sources import Source
from qualipred.people.references import (
    Reference,
    ReferenceQuality,
    head_picture,
    reference_quality,
    subject_of,
)
from qualipred.people.templates import open_as_scanned
from qualipred.windows import real_path
from qualipred.workflows.casework import case_profile, case_settings
from qualipred.workflows.scan import scan_faces

_WHOLE_PHOTO: dict[str, Any] = {
    "region": None,
    "pixel_aspect": None,
    "rotate": None,
    "workers": 0,
    "scheduler": None,
}
"""What is set for the footage does not apply to a photo."""


def measure_reference(photo: Path, settings: ScanSettings, name: str = "") -> tuple[Reference, bytes]:
    """The photo's subject as the assessor of ``settings`` measures it, and a picture of the head."""
    if not identify(photo).is_image:
        raise InputError(f"{photo} is not a photo. Give a picture file of the person, such as a JPEG.")
    source = Source(photo, "image")
    faces, problems = scan_faces([source], replace(settings, **_WHOLE_PHOTO))
    if problems:
        raise InputError(" ".join(problems))
    face = subject_of(faces.rows[faces.is_face], photo)
    (row,) = face.itertuples()
    with open_as_scanned(source, row) as reader:
        picture, landmarks = head_picture(reader.frame(row.frame).bgr(), face)
    features = face[list(faces.features)].iloc[0].astype(float).dropna().to_dict()
    path, digest = str(real_path(photo)), file_sha256(photo)
    return Reference(name.strip() or photo.stem, path, digest, faces.assessor, features, landmarks), picture


def add_reference(
    case: Case, photo: Path, name: str = "", models_dir: Path | None = None
) -> tuple[Reference, list[str]]:
    """Keep the photo in the case, apart from its footage. Returns it with any notes."""
    case.check_writable()
    reference = case.add_reference(
        *measure_reference(photo, case_settings(case, ScanSettings(models_dir=models_dir)), name)
    )
    return reference, also_footage(case, reference)


def also_footage(case: Case, reference: Reference) -> list[str]:
    """A note for each source that is the same file as the photo."""
    return [
        f"{source.footage.name} is also source {source.id + 1} of the case, so it is ranked as footage. "
        "Remove that source if it is none."
        for source in case.sources()
        if source.footage.sha256 == reference.sha256
    ]


def rate_against(case: Case, reference: Reference | None) -> None:
    """Make the case's rates those against the photo, if its profile has any, or else against a good photo."""
    if reference:
        (case.profile() or case_profile(case))[0].against(reference.features)
    case.choose_reference(reference)


def case_references(case: Case) -> list[tuple[Reference, ReferenceQuality]]:
    """Each photo with its quality under the case's profile and policy."""
    profile, fmr = case_profile(case)
    return [
        (each, reference_quality(each.features, profile, fmr, case.policy())) for each in case.references()
    ]
