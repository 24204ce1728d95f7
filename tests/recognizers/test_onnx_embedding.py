import numpy as np
import onnx
import pytest
from onnx.helper import make_node

from qualipred.errors import InputError
from qualipred.recognizers.recognizer import load_recognizer
from tests.recognizers.people import LANDMARKS, picture, write_marking_model, write_model

POOL = [make_node("GlobalAveragePool", ["pixels"], ["mean"]), make_node("Flatten", ["mean"], ["embedding"])]
BLUE_GREEN_RED = np.array([10, 100, 250])


def flat_embedding(recognizer):
    crop = recognizer.crop(np.full((300, 300, 3), BLUE_GREEN_RED, np.uint8), LANDMARKS + 80)
    return recognizer.embed(crop[None])[0]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, BLUE_GREEN_RED[::-1] - 127.5),
        ({"preset": "sface"}, BLUE_GREEN_RED[::-1]),
        ({"channels": "BGR", "mean": "50", "std": "2"}, BLUE_GREEN_RED - 50),
    ],
)
def test_preprocessing(options, expected, tmp_path):
    path = write_model(tmp_path / "pool.ONNX", POOL, {}, ["n", 3, 112, 96], ["n", 3])
    embedding = flat_embedding(load_recognizer(path, options=options))
    np.testing.assert_allclose(embedding, expected / np.linalg.norm(expected), atol=1e-3)


def test_a_graph_that_scales_its_input_gets_raw_pixels(tmp_path):
    nodes = [
        make_node("Sub", ["pixels", "five"], ["less"]),
        make_node("ReduceMean", ["less"], ["embedding"], axes=[1, 2], keepdims=0),
    ]
    path = write_model(tmp_path / "channels_last.onnx", nodes, {"five": 5}, ["n", "h", "w", 3], ["n", 3])
    expected = BLUE_GREEN_RED[::-1] - 5
    np.testing.assert_allclose(
        flat_embedding(load_recognizer(path)), expected / np.linalg.norm(expected), atol=1e-3
    )


@pytest.mark.parametrize("batch", [1, 3])
def test_a_fixed_batch_size_changes_nothing(batch, model, tmp_path):
    free, fixed = load_recognizer(model), load_recognizer(write_marking_model(tmp_path / "fixed.onnx", batch))
    crops = np.stack([free.crop(picture(subject, 0), LANDMARKS) for subject in range(5)])
    np.testing.assert_allclose(fixed.embed(crops), free.embed(crops), atol=1e-5)


def test_a_named_model_is_found_in_its_unzipped_pack(tmp_path):
    (tmp_path / "buffalo_s").mkdir()
    write_model(tmp_path / "buffalo_s" / "w600k_mbf.onnx", POOL, {}, ["n", 3, 112, 112], ["n", 3])
    recognizer = load_recognizer("buffalo_s", tmp_path)
    assert (recognizer.name, str(recognizer.preprocessing)) == ("buffalo_s", "RGB, (pixel − 127.5) / 127.5")


def test_inputs_that_nothing_uses_are_passed_over(model, tmp_path):
    stale = onnx.load(model)
    stale.graph.input.append(onnx.helper.make_tensor_value_info("old_weight", onnx.TensorProto.FLOAT, [8]))
    onnx.save(stale, tmp_path / "stale.onnx")
    np.testing.assert_array_equal(
        *map(flat_embedding, map(load_recognizer, [model, tmp_path / "stale.onnx"]))
    )


def test_opencvs_sface_gives_the_embedding_of_the_graph_as_it_is(shared):
    import onnxruntime

    path = shared / "models" / "face_recognition_sface_2021dec_int8bq.onnx"
    recognizer, session = load_recognizer(path), onnxruntime.InferenceSession(path)
    crop = recognizer.crop(picture(0, 0), LANDMARKS)
    feed = {each.name: np.zeros(each.shape, np.float32) for each in session.get_inputs()}
    feed["data"] = crop[None, ..., ::-1].transpose(0, 3, 1, 2).astype(np.float32)
    expected = session.run(None, feed)[0][0]
    assert recognizer.embed(crop[None])[0] @ expected / np.linalg.norm(expected) > 0.9999


def test_other_files_are_refused(tmp_path):
    same = [make_node("Identity", ["pixels"], ["embedding"])]
    (tmp_path / "text.onnx").write_text("version https://git-lfs.github.com/spec/v1", encoding="utf-8")
    write_model(tmp_path / "table.onnx", same, {}, ["n", 8], ["n", 8])
    write_model(tmp_path / "filter.onnx", same, {}, ["n", 3, 32, 32], ["n", 3, 32, 32])
    causes = {
        "text": "not an ONNX model",
        "table": "not a colour image",
        "filter": "not a vector",
        "absent": "does not exist",
    }
    for name, words in causes.items():
        with pytest.raises(InputError, match=words):
            load_recognizer(tmp_path / f"{name}.onnx")


def test_wrong_preprocessing_of_a_real_model_is_refused(shared, cli, tmp_path):
    from training.data import images

    images("test").query("set == 'lfw'").head(90)[["path", "subject"]].to_csv(
        tmp_path / "lfw.csv", index=False
    )
    arguments = ("--recognizer", shared / "models" / "mobilefacenet.onnx", "--option", "preset=insightface")
    outcome = cli("calibrate", tmp_path / "lfw.csv", *arguments, "--out", tmp_path / "p.json")
    assert outcome.status == 2 and "preprocessing is probably wrong" in outcome.err
    assert not (tmp_path / "p.json").exists()
