"""Both model protocols against llama.cpp. Its model is too small to judge answers by."""

import json
from pathlib import Path

import httpx
import pytest
from tenacity import Retrying, stop_after_delay, wait_fixed

from connectors.models.client import HttpModel
from lorehouse.asking import ask
from tests.peers.programs import cached, conda, free_port, running
from tests.support.models import KEY, use_model
from tests.support.samples import SHOP
from warehouse.language_model import Message, ModelError
from warehouse.settings.model import ModelSettings

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
both_protocols = pytest.mark.parametrize("api", ["openai", "anthropic"])


def convert(folder):
    """Writes the model as GGUF, since llama.cpp's package has no converter."""
    import gguf
    import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    def read(name):
        return json.loads(Path(hf_hub_download(MODEL, name)).read_text())

    folder.mkdir()
    config, tokenizer = read("config.json"), read("tokenizer.json")
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(folder / "model.gguf", "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {each["content"] for each in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if each in special else kinds.NORMAL for each in tokens])
    writer.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(read("tokenizer_config.json")["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(hf_hub_download(MODEL, "model.safetensors")).items():
        if count := heads.get(name.split(".")[-2]):
            halves = tensor.reshape(count, 2, -1, tensor.shape[1])
            tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        converted = tensor.astype("float32").astype("float32" if tensor.ndim == 1 else "float16")
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), converted)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    port, log = free_port(), tmp_path_factory.mktemp("llama") / "log"
    command = [conda("llama.cpp=*=cpu*") / "llama-server", "--offline", "--api-key", KEY]
    command += ["-m", cached(MODEL, convert) / "model.gguf", "-c", 1024, "-np", 1, "-t", 1]
    command += ["--temp", 0, "--host", "127.0.0.1", "--port", port]
    with running(command, port, log):
        url = f"http://127.0.0.1:{port}/v1"
        wait_until_loaded(url)
        yield url


def wait_until_loaded(url):
    patiently = Retrying(stop=stop_after_delay(120), wait=wait_fixed(0.2), reraise=True)
    patiently(lambda: httpx.get(f"{url}/health").raise_for_status())


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("MODEL_KEY", KEY)


def complete(url, api, text, max_tokens):
    model = HttpModel(ModelSettings(name="smol", api=api, url=url, api_key_env="MODEL_KEY"))
    return model.complete("Be brief.", [Message("user", text)], max_tokens=max_tokens, seconds=120)


@both_protocols
def test_a_completion_arrives_and_says_whether_it_was_cut_short(url, api):
    whole = complete(url, api, "What is the capital of France?", 24)
    assert "Paris" in whole.text and not whole.is_cut_short
    assert complete(url, api, "What is the capital of France?", 2).is_cut_short


@both_protocols
def test_refusals_are_explained(url, api, monkeypatch):
    with pytest.raises(ModelError, match=r"HTTP 400.*context_tokens"):
        complete(url, api, "word " * 3_000, 2)
    monkeypatch.setenv("MODEL_KEY", "wrong")
    with pytest.raises(ModelError, match=r"HTTP 401.*key"):
        complete(url, api, "Hello", 2)


@both_protocols
def test_ask_ends_with_real_sources_whatever_the_model_says(url, api, indexed):
    workspace = indexed(SHOP)
    use_model(workspace, url, api=api, context_tokens=900, answer_tokens=16, timeout_seconds=120)

    answer = ask(workspace, "how is a declined payment retried?")

    assert answer.sources[0].quote in SHOP["shop/billing.py"]
    assert answer.basis == "model" or any(
        why in answer.notes[-1] for why in ("no valid citation", "found no answer")
    )
