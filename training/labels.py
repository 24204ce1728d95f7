"""Landmarks, pose, eyes and mouth for each clean image of the network part.

They are model-labelled by YuNet, MediaPipe's face mesh and the first analyser, except where a set has
labels of its own.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from qualipred.faces.alignment import align, face_size
from qualipred.faces.analyser import Analyser
from qualipred.faces.releases import RELEASES
from training.data import UNPAIRED, images
from training.network import PITCH_GAIN
from training.teachers import EYES, INNER_LIPS, MIRRORED, MOUTH_CORNERS, FaceMesh, YuNet, five_points

FILL = {
    "lfw": 1.0,
    "cfp": 0.55,
    "london": 1.0,
    "pointing04": 1.1,
    "yaleb": 0.5,
    "yaleb-full": 1.2,
    "orl": 0.6,
}
"""How much of the detector's canvas each set's pictures take, to bring faces to a size that it likes."""
CROP_BOX = {"fairface": (0.17, 0.08, 0.66, 0.85), "cew": (0.1, 0.02, 0.8, 0.98)}
"""Where the face lies in the pictures of the unpaired sets."""
SYMMETRIC_PAIRS = np.array([[33, 263], [133, 362], [61, 291], [234, 454], [58, 288], [70, 300], [129, 358]])
FOREHEAD, CHIN = 10, 152
PITCH_VARIANCE_RATIO = 2.3
"""The mesh's pitch varies this much more within a subject of LFW or CFP than between subjects."""


@dataclass
class Labelled:
    """One clean image. Unknown values are NaN."""

    path: str
    set: str
    subject: str
    landmarks: NDArray
    landmarks_weight: float
    pose: NDArray
    pose_weight: NDArray
    light: NDArray
    mesh: NDArray | None
    is_reference: bool
    eyes_open: float = np.nan
    mouth_open: float = np.nan
    eyes_covered: float = 0
    expression: float = np.nan
    resolution_px: float = np.inf
    """Of a photo that is not sharp."""


def mesh_pose(mesh: NDArray) -> NDArray:
    """Yaw, pitch and roll in degrees, for a head pitched, then turned, then rolled in the picture."""
    right = (mesh[SYMMETRIC_PAIRS[:, 1]] - mesh[SYMMETRIC_PAIRS[:, 0]]).sum(0)
    right /= np.linalg.norm(right)
    down = mesh[CHIN] - mesh[FOREHEAD]
    down -= (down @ right) * right
    back = np.cross(right, down)
    return np.degrees([np.arcsin(right[2]), np.arctan2(-down[2], back[2]), np.arctan2(right[1], right[0])])


def _openness(mesh: NDArray, plainly_open: float = 0.23) -> tuple[float, float]:
    def distance(pair: list[int]) -> float:
        return float(np.linalg.norm(mesh[pair[0]] - mesh[pair[1]]))

    lids = np.mean([distance([eye[4], eye[12]]) / distance([eye[0], eye[8]]) for eye in EYES])
    lips = distance(INNER_LIPS) / distance(MOUTH_CORNERS)
    # The mesh cannot tell narrow eyes from closed ones, so it labels only those that are plainly open.
    # It also sees a gap between full lips that are closed, so a small gap counts for nothing.
    return 1.0 if lids > plainly_open else np.nan, float(np.clip((lips - 0.07) / 0.12, 0, 1))


def _dark_glasses(image: NDArray, landmarks: NDArray) -> float:
    """1 where both eyes and the skin just below them are far darker than the cheeks, NaN if in doubt."""
    grey = cv2.cvtColor(align(image, landmarks), cv2.COLOR_BGR2GRAY)
    lenses = max(
        max(np.median(grey[55:61, x - 8 : x + 8]), np.percentile(grey[47:57, x - 10 : x + 10], 75))
        for x in (38, 74)
    )
    ratio = lenses / np.median(grey[70:84, 34:78])
    return 1.0 if ratio < 0.42 else np.nan if ratio < 0.67 else 0.0


def _profile_landmarks(fiducials: str) -> tuple[NDArray, float]:
    """CFP's side-view fiducials as five points, and the sign of the yaw. Hidden points lie at the outline."""
    points = np.array(fiducials.split(), float).reshape(-1, 2)
    eye, bridge, nose, corner, lips = (
        points[12:18].mean(0),
        points[18],
        points[21],
        points[25],
        points[[27, 29]].mean(0),
    )
    five = np.array([bridge + 0.3 * (bridge - eye), eye, nose, lips + 0.3 * (lips - corner), corner])
    return (five[MIRRORED], 1) if nose[0] > points[0, 0] else (five, -1)


def _label(row: pd.Series, yunet: YuNet, face_mesh: FaceMesh) -> Labelled | None:
    light = row[["light_azimuth", "light_elevation"]].to_numpy(float)
    if row["set"] == "london":
        light = np.zeros(2)
    known = (row["path"], row["set"], row["subject"])
    if row["view"] == "profile":
        points, side = _profile_landmarks(row["fiducials"])
        return Labelled(
            *known, points, 1, np.array([75 * side, 0, 0]), np.array([0.3, 0.05, 0.05]), light, None, False
        )
    image = cv2.imread(row["path"])
    found = yunet.central_face(image, FILL[row["set"]])
    if found is None:
        return None
    nominal = np.nan_to_num(np.array([row["yaw"], row["pitch"], 0.0]))
    if abs(nominal[0]) > 60 or abs(nominal[1]) > 30:
        return Labelled(*known, found, 0.15, nominal, np.array([0.6, 0.6, 0.3]), light, None, False)
    mesh = face_mesh.fit(image, found)
    points = 0.6 * five_points(mesh) + 0.4 * found
    item = Labelled(*known, points, 1, mesh_pose(mesh), np.ones(3), light, mesh, True, *_openness(mesh))
    if row["family"] == "web":
        item.eyes_covered = _dark_glasses(image, points)
    if row["expression"] == "neutral":
        item.mouth_open = 0
    return item


def _share_yale_geometry(labelled: dict[int, Labelled], table: pd.DataFrame) -> None:
    """A Yale subject keeps still while the lamps flash, so the well-lit pictures label the dark ones."""
    for _, rows in table[table["family"] == "yale"].groupby(["set", "subject"]):
        angle = np.hypot(rows["light_azimuth"], rows["light_elevation"])
        lit = [labelled[index] for index in angle.sort_values().index if index in labelled][:5]
        points, pose = np.median([x.landmarks for x in lit], 0), np.median([x.pose for x in lit], 0)
        for index, row in rows.iterrows():
            light = row[["light_azimuth", "light_elevation"]].to_numpy(float)
            known = (row["path"], row["set"], row["subject"])
            labelled[index] = Labelled(
                *known, points, 0.7, pose, np.full(3, 0.5), light, None, angle[index] < 26
            )


def _adopt_nominal_scale(labelled: dict[int, Labelled], table: pd.DataFrame) -> None:
    """The mesh understates large angles: stretch them towards the nominal ones of Pointing'04."""
    level = np.median([x.pose[1] for x in labelled.values() if x.set == "london" and x.mesh is not None])
    for index, item in labelled.items():
        if item.mesh is None and not item.set.startswith("yale"):
            continue
        yaw, pitch, roll = item.pose
        item.pose = np.array([np.clip(yaw + 0.0005 * yaw**3, -65, 65), 1.75 * (pitch - level), roll])
        if item.set == "pointing04":
            nominal = table.loc[index, ["yaw", "pitch"]].to_numpy(float)
            item.pose[:2] = 0.8 * nominal + 0.2 * item.pose[:2]
        item.is_reference &= bool(abs(item.pose[0]) < 35 and abs(item.pose[1]) < 30)


def _level_subjects(labelled: list[Labelled]) -> None:
    """The mesh takes a face's build for pitch, so remove most of what a subject's photos share."""
    meshed = [x for x in labelled if x.set != "pointing04" and (x.mesh is not None or "yale" in x.set)]
    table = pd.DataFrame([(x.set, x.subject, x.pose[1]) for x in meshed], columns=["set", "subject", "pitch"])
    own = table.groupby(["set", "subject"])["pitch"]
    # In a studio everyone was asked to look straight ahead.
    studio = table["set"].str.match("london|yale")
    usual = table.groupby("set")["pitch"].transform("mean").mask(studio, 0)
    trust = (0.85 / (1 + PITCH_VARIANCE_RATIO / own.transform("size"))).mask(studio, 0.85)
    pitches = (table["pitch"] - trust * (own.transform("mean") - usual)) * np.where(studio, 0.6, 1)
    for item, pitch in zip(meshed, pitches, strict=True):
        item.pose[1] = pitch


def _label_paired() -> list[Labelled]:
    table, yunet, face_mesh = images("network"), YuNet(), FaceMesh()
    attempts = {index: _label(row, yunet, face_mesh) for index, row in table.iterrows()}
    labelled = {index: item for index, item in attempts.items() if item is not None}
    _share_yale_geometry(labelled, table)
    _adopt_nominal_scale(labelled, table)
    _level_subjects(list(labelled.values()))
    return list(labelled.values())


def _label_crop(row: pd.Series, analyser: Analyser, face_mesh: FaceMesh) -> Labelled | None:
    """The analyser knows side views and tight crops. The mesh corrects it where the two nearly agree."""
    image = cv2.imread(row["path"])
    box = np.array(CROP_BOX[row["set"]]) * np.tile(image.shape[1::-1], 2)
    face = analyser.from_boxes(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), box)
    points, size = face.landmarks[0], float(face_size(face.landmarks[0]))
    if face.confidence[0] < 0.7 or not 0.6 < size / box[2] < 1.5:
        return None
    pose = np.array([face.output(name)[0] for name in ("yaw", "pitch", "roll")]) / (1, PITCH_GAIN, 1)
    known = (row["path"], row["set"], row["subject"])
    item = Labelled(*known, points, 0.4, pose, np.full(3, 0.4), np.full(2, np.nan), None, False)
    covered, resolution = face.output("eyes_covered")[0], face.output("resolution_px")[0]
    item.eyes_covered = 1 if covered > 0.9 else 0 if covered < 0.5 else np.nan
    item.resolution_px = resolution if resolution < 54 else np.inf
    if abs(pose[0]) < 50:
        mesh = face_mesh.fit(image, points)
        if np.linalg.norm(five_points(mesh) - points, axis=1).mean() < 0.07 * size:
            item.mesh, item.landmarks_weight = mesh, 0.8
            item.landmarks = 0.35 * five_points(mesh) + 0.65 * points
            # Nearly all of these eyes are open. Without the narrow ones, narrow would pass for closed.
            item.eyes_open, item.mouth_open = _openness(mesh, 0.17)
            item.is_reference = abs(pose[0]) < 30 and abs(pose[1]) < 25 and resolution > 40 and covered < 0.5
    if row["set"] == "cew":
        item.eyes_open, item.eyes_covered, item.is_reference = 0, 0, False
    return item


def _label_unpaired(analyser: Analyser) -> list[Labelled]:
    face_mesh = FaceMesh()
    attempts = (_label_crop(row, analyser, face_mesh) for _, row in images("network", UNPAIRED).iterrows())
    return [item for item in attempts if item is not None]


def _mouth_shape(mesh: NDArray) -> NDArray:
    """The mouth's width, its gap and the lift of its corners, in spans of the eyes."""
    span = np.linalg.norm(mesh[EYES[0][0]] - mesh[EYES[1][0]])
    up = (mesh[FOREHEAD] - mesh[CHIN]) / np.linalg.norm(mesh[FOREHEAD] - mesh[CHIN])
    width, gap = (np.linalg.norm(np.subtract(*mesh[pair])) for pair in (MOUTH_CORNERS, INNER_LIPS))
    return np.array([width, gap, (mesh[MOUTH_CORNERS].mean(0) - mesh[INNER_LIPS[0]]) @ up]) / span


def _label_expressions(labelled: list[Labelled]) -> None:
    """London says who smiles. The shape of the mesh's mouth carries that over to the other sets."""
    published = images("network", ["london"]).set_index("path")["expression"].eq("smiling")
    meshed = [item for item in labelled if item.mesh is not None]
    shapes = 20 * np.array([_mouth_shape(item.mesh) for item in labelled if item.mesh is not None])
    smiles = published.reindex([item.path for item in meshed]).to_numpy(float)
    model = LogisticRegression().fit(shapes[~np.isnan(smiles)], smiles[~np.isnan(smiles)])
    for item, chance in zip(meshed, model.predict_proba(shapes)[:, 1], strict=True):
        item.expression = chance
    for item in labelled:
        item.expression = float(published.get(item.path, item.expression))


def label_images() -> list[Labelled]:
    analyser = Analyser(RELEASES[0])
    labelled = _label_paired() + _label_unpaired(analyser)
    _label_expressions(labelled)
    for item in labelled:
        if item.landmarks_weight < 0.2:
            # The analyser learned side views from CFP's fiducials, and beats YuNet on them.
            grey = cv2.imread(item.path, cv2.IMREAD_GRAYSCALE)
            item.landmarks = analyser.from_landmarks(grey, item.landmarks[None]).landmarks[0]
            item.landmarks_weight = 0.3
    return labelled
