"""python write.py: writes the reference results in this folder, with transformers and PyTorch on the CPU."""

import json
from pathlib import Path

import torch
import transformers

here = Path(__file__).parent
rounded = lambda rows: [[round(value, 6) for value in row] for row in rows.tolist()]


def minilm():
    name, texts = "sentence-transformers/all-MiniLM-L6-v2", ["How do I bake bread?", "Knead the dough for ten minutes."]
    inputs = transformers.AutoTokenizer.from_pretrained(name)(texts, padding=True, return_tensors="pt")
    states = transformers.AutoModel.from_pretrained(name)(**inputs).last_hidden_state
    mask = inputs["attention_mask"][..., None]
    embeddings = torch.nn.functional.normalize((states * mask).sum(1) / mask.sum(1))
    return {"texts": texts, "embeddings": rounded(embeddings)}


def gpt2():
    torch.manual_seed(1)
    config = transformers.GPT2Config(
        vocab_size=20, n_positions=136, n_embd=16, n_layer=2, n_head=2, bos_token_id=0, eos_token_id=0
    )
    model = transformers.GPT2LMHeadModel(config).eval()
    for parameter in model.parameters():
        parameter.add_(torch.randn_like(parameter), alpha=0.3)
    model.save_pretrained(here / "gpt2")
    (here / "gpt2/generation_config.json").unlink()
    tokens = torch.randint(20, (130,))
    return {"tokens": tokens.tolist(), "logits": rounded(model(tokens[None]).logits[0, -4:])}


with torch.no_grad():
    (here / "results.json").write_text(json.dumps({"minilm": minilm(), "gpt2": gpt2()}) + "\n")
