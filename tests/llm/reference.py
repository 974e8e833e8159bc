"""Writes what the transformers library computes in float32, for ReferenceCheck in examples/llm to compare with.

Each case is a folder with case.json, and the logits after each of its tokens in model.safetensors. One case is the
trained model. The others are small random ones, which the library itself saves, for what that model does not use.
"""

import argparse
import json
from pathlib import Path

import torch
from safetensors.torch import save_file
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

QUESTION = "Why is the sky blue? Answer in two sentences."
NEW_TOKENS = 48
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 500.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}


def load(folder: Path) -> LlamaForCausalLM:
    return LlamaForCausalLM.from_pretrained(folder, dtype=torch.float32)


def write_case(case: Path, model: Path, tokens: list[int], **more: object) -> None:
    case.mkdir(parents=True, exist_ok=True)
    save_file({"logits": load(model)(torch.tensor([tokens])).logits[0].contiguous()}, case / "model.safetensors")
    (case / "case.json").write_text(json.dumps({"model": str(model.resolve()), "tokens": tokens, **more}))


def write_trained(case: Path, model: Path) -> None:
    tokenizer = AutoTokenizer.from_pretrained(model)
    messages = [{"role": "user", "content": QUESTION}]
    prompt = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
    inputs = tokenizer(prompt, return_tensors="pt")
    tokens = load(model).generate(**inputs, do_sample=False, max_new_tokens=NEW_TOKENS)[0].tolist()
    length = inputs.input_ids.shape[1]
    continuation = tokenizer.decode(tokens[length:], skip_special_tokens=True)
    write_case(case, model, tokens, prompt=prompt, prompt_tokens=length, continuation=continuation)


def write_random(case: Path, dtype: torch.dtype, shard_size: str, **settings: object) -> None:
    config = LlamaConfig(vocab_size=300, hidden_size=96, intermediate_size=200, num_hidden_layers=3,
                         num_attention_heads=8, max_position_embeddings=512, initializer_range=0.1, **settings)
    model = LlamaForCausalLM(config)
    for name, gains in model.named_parameters():
        if "norm" in name:
            gains.uniform_(0.5, 1.5)
    model.to(dtype).save_pretrained(case / "model", max_shard_size=shard_size)
    write_case(case, case / "model", torch.randint(config.vocab_size, (100,)).tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="the folder of a trained model with a chat template")
    parser.add_argument("cases", type=Path)
    arguments = parser.parse_args()
    torch.manual_seed(1)
    torch.set_grad_enabled(False)
    cases = arguments.cases
    write_trained(cases / "trained", arguments.model)
    write_random(cases / "bf16", torch.bfloat16, "200KB", num_key_value_heads=2, rope_parameters=LLAMA3_ROPE)
    write_random(cases / "f16", torch.float16, "1GB", num_key_value_heads=1, head_dim=20, tie_word_embeddings=True)
    write_random(cases / "f32", torch.float32, "500KB")


if __name__ == "__main__":
    main()
