"""Downloads SmolLM2-135M-Instruct and writes it as GGUF, to the path given as the argument.

It runs in an environment of its own, which llama_server.py makes.
"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  Importing it teaches numpy the bfloat16 of the weights.
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

target = Path(sys.argv[1])


def fetch(name):
    repository = "HuggingFaceTB/SmolLM2-135M-Instruct"
    return Path(hf_hub_download(repository, name, cache_dir=target.parent / "downloads"))


config = json.loads(fetch("config.json").read_text())
tokenizer = json.loads(fetch("tokenizer.json").read_text())
heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}

unfinished = target.with_suffix(".part")
writer = gguf.GGUFWriter(unfinished, "llama")
writer.add_block_count(config["num_hidden_layers"])
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_head_count(heads["q_proj"])
writer.add_head_count_kv(heads["k_proj"])
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
writer.add_rope_freq_base(config["rope_theta"])

vocabulary = tokenizer["model"]["vocab"]
tokens = sorted(vocabulary, key=vocabulary.get)
special = {token["content"] for token in tokenizer["added_tokens"]}
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokens)
writer.add_token_types(
    [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
)
merges = tokenizer["model"]["merges"]
writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
writer.add_bos_token_id(config["bos_token_id"])
writer.add_eos_token_id(config["eos_token_id"])
writer.add_add_bos_token(False)

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
for name, weights in load_file(fetch("model.safetensors")).items():
    if count := heads.get(name.split(".")[-2]):
        # llama.cpp rotates neighbouring rows of a head, where the original rotates its two halves.
        halves = weights.reshape(count, 2, -1, weights.shape[1])
        weights = halves.swapaxes(1, 2).reshape(weights.shape)
    precision = "float16" if weights.ndim > 1 else "float32"
    writer.add_tensor(names.get_name(name, [".weight"]), weights.astype(precision))

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
unfinished.rename(target)
