"""Finds an embedding model, in a folder or on the Hugging Face hub, and runs it."""

import os
import re
from collections.abc import Callable
from functools import lru_cache
from hashlib import blake2b, file_digest
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from warehouse.embeddings.model import Embed, Model, ModelFile
from warehouse.errors import LorehouseError, one_line
from warehouse.settings.embeddings import EmbeddingSettings
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_MOST_TOKENS = 128
_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_LOADING = Lock()

_Locate = Callable[[str], str | None]  # From a file's name in a model to its path.


def fetch_model(workspace: Workspace) -> Model:
    """The model that the settings name. It is downloaded unless it is already on this disk."""
    settings = workspace.settings().embeddings
    folder = workspace.home / Path(settings.model).expanduser()
    if folder.is_dir():
        found = _files(lambda name: str(folder / name) if (folder / name).is_file() else None)
    elif _HUB_NAME.fullmatch(settings.model):
        # In a cluster one machine downloads the model, and all the others read it.
        cache = workspace.home / "service" / "models" if workspace.settings().cluster else None
        found = _from_hub(settings.model, cache)
    else:
        raise _unavailable(settings.model, "it is neither a folder nor a name such as owner/model")
    if not found:
        raise _unavailable(settings.model, f"it needs {_TOKENIZER} and {' or '.join(_WEIGHTS)}")
    weights, tokenizer = map(ModelFile.at, found)
    return Model(settings, weights, tokenizer, _digest(settings, found))


def load_model(model: Model) -> Embed:
    """Once for each process, and from the disk alone."""
    with _LOADING:
        return _loaded(model)


def _files(locate: _Locate) -> tuple[str, str] | None:
    tokenizer = locate(_TOKENIZER)
    weights = tokenizer and next(filter(None, map(locate, _WEIGHTS)), None)
    return (weights, tokenizer) if weights and tokenizer else None


def _from_hub(repository: str, cache: Path | None) -> tuple[str, str] | None:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import (
        LocalEntryNotFoundError,
        RemoteEntryNotFoundError,
        RepositoryNotFoundError,
    )

    def cached(name: str) -> str | None:
        path = try_to_load_from_cache(repository, name, cache_dir=cache)
        return path if isinstance(path, str) else None

    def downloaded(name: str) -> str | None:
        try:
            return hf_hub_download(repository, name, cache_dir=cache)
        except RemoteEntryNotFoundError:
            return None

    try:
        return _files(cached) or _files(downloaded)
    except Exception as error:  # The hub's client lets those of its HTTP library through.
        # Its own messages run to paragraphs, and may quote an endpoint's credentials.
        reason = f"it could not be downloaded: {type(error).__name__}"
        if isinstance(error, LocalEntryNotFoundError):
            reason = "the hub cannot be reached; `model` under [embeddings] may name a folder"
        elif isinstance(error, RepositoryNotFoundError):
            reason = "the hub has no such model, or it needs HF_TOKEN"
        raise _unavailable(repository, reason) from error


def _digest(settings: EmbeddingSettings, paths: tuple[str, str]) -> str:
    recipe = f"{_MOST_TOKENS} {settings.pooling} {settings.passage_prefix}"
    digest = blake2b(recipe.encode(), digest_size=16)
    for path in paths:
        with Path(path).open("rb") as file:
            digest.update(file_digest(file, "sha256").digest())
    return digest.hexdigest()


@lru_cache(maxsize=2)
def _loaded(model: Model) -> Embed:
    try:
        embed = _embedder(model)
        embed("A model of another kind fails here.")
    except Exception as error:  # onnxruntime's errors share no other base.
        raise _unavailable(model.settings.model, one_line(error)[:200]) from error
    return embed


def _embedder(model: Model) -> Embed:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Or onnxruntime would report to its maker.
    import numpy as np
    import onnxruntime  # type: ignore[import-untyped]
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(model.tokenizer.path).compile()
    truncation = Truncation(max_length=_MOST_TOKENS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Callers bring their own threads.
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model.weights.path, options, ["CPUExecutionProvider"])
    wanted = [each.name for each in session.get_inputs()]

    def embed(text: str) -> "NDArray[np.float32]":
        ids = np.array([tokenizer.encode(text, padding=None, truncation=truncation).ids], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        vector = session.run(None, {name: inputs[name] for name in wanted})[0][0]
        if vector.ndim > 1:  # One for each token, unless the model pools them itself.
            vector = vector[0] if model.settings.pooling == "cls" else vector.mean(axis=0)
        return np.asarray(vector / np.linalg.norm(vector), np.float32)

    return embed


def _unavailable(model: str, reason: str) -> LorehouseError:
    return LorehouseError(f"the embedding model {model} is not available ({reason})")
