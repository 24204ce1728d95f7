"""The one place where onnxruntime is set up."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from qualipred.errors import InputError

_GPU_PROVIDERS = ("CUDA", "Dml", "MIGraphX", "ROCM", "CoreML")


def open_session(
    model: bytes,
    *,
    all_cores: bool = False,
    gpu: bool = False,
    weights: Mapping[str, NDArray] | None = None,
    unpack_weights: bool = False,
) -> Any:
    """An ONNX model, by default on the calling thread alone, since there is a worker for each core.

    ``weights`` are those that the graph names but does not hold. With ``unpack_weights``, quantised weights
    are turned into floats once, and not at every run.
    """
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 0 if all_cores else 1
    # Idle threads sleep, for others are reading pictures meanwhile.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.disable_quant_qdq", str(int(unpack_weights)))
    # A memory plan would be kept for each input shape, and the pieces of a frame come in hundreds of shapes.
    options.enable_mem_pattern = False
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in (weights or {}).values()]
    if weights:
        options.add_external_initializers(list(weights), values)
    providers = [_gpu_provider(onnxruntime.get_available_providers())] if gpu else []
    session = onnxruntime.InferenceSession(model, options, [*providers, "CPUExecutionProvider"])
    if gpu and providers[0] not in session.get_providers():
        raise InputError(f"onnxruntime could not start {providers[0]}. Check the driver, or drop --gpu.")
    # onnxruntime reads the weights in place, so they must live as long as the session.
    session.weights_in_use = values
    return session


def _gpu_provider(available: list[str]) -> str:
    for provider in _GPU_PROVIDERS:
        if f"{provider}ExecutionProvider" in available:
            return f"{provider}ExecutionProvider"
    raise InputError(
        "This onnxruntime has no GPU support. Replace it with onnxruntime-gpu (NVIDIA) or "
        "onnxruntime-directml (Windows), or drop --gpu."
    )
