"""python models.py FOLDER: saves both models there with seeded weights, and prints transformers' results and times."""

import json
import statistics
import sys
import time

import torch
import transformers

PROMPT, TOKENS, RUNS, SECONDS = 16, 112, 3, 1


def seeded(name, model):
    # As they are made, all biases are 0 and all gains 1, which would hide mistakes.
    for parameter in model.parameters():
        parameter.add_(torch.randn_like(parameter), alpha=0.02)
    model.save_pretrained(f"{sys.argv[1]}/{name}")
    return model.eval()


def median_time(work, least):
    times = []
    while len(times) < least or sum(times) < SECONDS:
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def gpt2():
    model = seeded("gpt2", transformers.GPT2LMHeadModel(transformers.GPT2Config()))
    prompt = torch.randint(50257, (PROMPT,)).tolist()

    def generate(count, each=lambda logits: None):
        tokens, cache, text = torch.tensor([prompt]), None, []
        for _ in range(count):
            output = model(tokens, past_key_values=cache, use_cache=True, logits_to_keep=1)
            each(output.logits[0, -1])
            tokens, cache = output.logits[:, -1].argmax(-1, keepdim=True), output.past_key_values
            text.append(tokens.item())
        return text

    logits = []
    text = generate(8, lambda each: logits.append(each.tolist()))
    seconds = median_time(lambda: generate(TOKENS), RUNS) / TOKENS
    return {"prompt": prompt, "count": TOKENS, "text": text, "logits": logits, "seconds": seconds}


def minilm():
    config = transformers.BertConfig(hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536)
    model = seeded("minilm", transformers.BertModel(config, add_pooling_layer=False))

    def case(count, length):
        sentences = torch.randint(30522, (count, length)).cpu()

        def embed():
            tokens = sentences.cuda()
            mask = torch.ones_like(tokens)
            states = model(tokens, attention_mask=mask).last_hidden_state
            return torch.nn.functional.normalize((states * mask[..., None]).sum(1)).cpu()

        return {"sentences": sentences.tolist(), "embeddings": embed().ravel().tolist(), "seconds": median_time(embed, 15)}

    return [case(1, 12), case(256, 128)]


transformers.logging.disable_progress_bar()
torch.manual_seed(1)
with torch.no_grad(), torch.device("cuda"):
    inputs = {"gpt2": gpt2(), "minilm": minilm()}
print(json.dumps({"versions": {"transformers": transformers.__version__}, **inputs}))
