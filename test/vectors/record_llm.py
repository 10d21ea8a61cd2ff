"""Records what `transformers` answers in float32, for the tests of the example `llm`.

Usage: record_llm.py FOLDER_OF_SMOLLM2_135M

It writes llm_tokens.txt, llm_text.txt, and the tokenizers in test/llm/models.
"""

import json
import pathlib
import sys

import tokenizers
import torch
import transformers
from tokenizers import pre_tokenizers as pre
from tokenizers import processors

HERE = pathlib.Path(__file__).resolve().parent
MODELS = HERE.parent / "llm" / "models"
LLAMA3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|"
    r"\s*[\r\n]+|\s+(?!\S)|\s+"
)
TEXTS = [
    "It's 1234567 or 3.14; THEY'RE   late, we'LL go.",
    "Café naïve Ångström, cafe\u0301",
    "\u0661\u0662\u0663\u0664 \u0967\u0968 ½ \u2167 x²  7",
    "😀 👩\u200d👩\u200d👧 🇫🇷 日本語",
    "  a \t\tb \r\n\r\n c!\n\n\u00a0\u2003 d\u180e \u180e\x0b\x85   ",
    "<|endoftext|>a <|im_start|><|im_start|> <|im_end|>x<|im_end <b><bb> a<|im_end|>",
    "aaaaaaaaa \x04\x1d\U00040000 whole",
]
PROMPTS = {
    "tied": ["It's 1234567 or", "😀"],
    "untied": ["It's 1234567 or 3.14; THEY'RE   late, we'LL go. Café", "x"],
    "smollm2": [
        "The capital of France is",
        "Café déjà vu: 12 + 345 = \u0663\u0665\u0667 😀",
        "def add(a, b):\n    return  1",
    ],
}
NEW_TOKENS = 16


def write_tokenizer(name):
    """Its merges cross the edges of words, so that a wrong cut gives other tokens."""
    words = tokenizers.Tokenizer(tokenizers.models.BPE())
    words.pre_tokenizer = bytes_alone = pre.ByteLevel(add_prefix_space=False, use_regex=False)
    words.decoder = tokenizers.decoders.ByteLevel()
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=400 if name == "tied" else 399,
        initial_alphabet=pre.ByteLevel.alphabet(),
        special_tokens=["<|endoftext|>"] if name == "tied" else [],
        show_progress=False,
    )
    words.train_from_iterator(TEXTS, trainer)
    file = json.loads(words.to_str())
    if name == "untied":  # a word that no merge makes
        file["model"]["vocab"]["Ġwhole"] = 399
        file["model"]["ignore_merges"] = True
    words = tokenizers.Tokenizer.from_str(json.dumps(file))
    words.add_special_tokens(["<|im_start|>", "<|im_end|>"])
    words.add_tokens(["<b", "<b><bb", "a<|im"])
    if name == "tied":  # like SmolLM2
        steps = [pre.Digits(individual_digits=True), pre.ByteLevel(add_prefix_space=False)]
    else:  # like Llama 3
        steps = [pre.Split(tokenizers.Regex(LLAMA3_WORDS), "isolated"), bytes_alone]
        first = ("<|im_start|>", words.token_to_id("<|im_start|>"))
        template = processors.TemplateProcessing("<|im_start|> $A", special_tokens=[first])
        words.post_processor = processors.Sequence([processors.ByteLevel(), template])
    words.pre_tokenizer = pre.Sequence(steps)
    file = json.loads(words.to_str())
    if name == "tied":
        file["model"]["merges"] = [" ".join(pair) for pair in file["model"]["merges"]]
    text = json.dumps(file, ensure_ascii=False, separators=(",", ":"))
    (MODELS / name / "tokenizer.json").write_text(text + "\n", encoding="utf-8")


def seeded_model(name):
    """test/llm/tiny.hpp makes the same weights."""
    config = transformers.LlamaConfig.from_pretrained(MODELS / name)
    model = transformers.LlamaForCausalLM(config).float().eval()
    for key, weight in model.named_parameters():
        state, values = 0, []
        for letter in key.encode():
            state = (state * 31 + letter) % 2**32
        for _ in range(weight.numel()):
            state = (state * 1664525 + 1013904223) % 2**32
            values.append(
                ((state >> 26) + 96) / 128 if "norm" in key else (state >> 24) / 256 - 0.5
            )
        weight.copy_(torch.tensor(values).reshape(weight.shape))
    return model


def array(values):
    return " ".join([str(len(values)), *(f"{value:x}" for value in values)])


@torch.no_grad()
def main(smollm2):
    tokens = [
        "# PreTrainedTokenizerFast(tokenizer_file=...)(text).input_ids",
        "# model text:x ids:ARRAY",
    ]
    texts = [
        f"# generate(max_new_tokens={NEW_TOKENS}, do_sample=False), "
        "and then the logit of the token",
        "# 37 p modulo the vocabulary at each position p",
        "# model prompt:x continuation:x ids:ARRAY logits:ARRAY",
    ]
    for name, prompts in PROMPTS.items():
        if name == "smollm2":
            model = transformers.LlamaForCausalLM.from_pretrained(smollm2, dtype=torch.float32)
        else:
            write_tokenizer(name)
            model = seeded_model(name)
        # AutoTokenizer 5 would replace SmolLM2's pre-tokenizer with GPT-2's: see docs/llm.md.
        folder = smollm2 if name == "smollm2" else MODELS / name
        words = transformers.PreTrainedTokenizerFast(tokenizer_file=f"{folder}/tokenizer.json")
        tokens += [f"{name} {text.encode().hex()} {array(words(text).input_ids)}" for text in TEXTS]
        for prompt in prompts:
            start = words(prompt, return_tensors="pt")
            ids = model.generate(**start, max_new_tokens=NEW_TOKENS, do_sample=False)[0]
            logits = model(ids[None]).logits[0]
            known = start.input_ids.numel()
            best = logits[known - 1 : -1].topk(2).values
            assert len(ids) == known + NEW_TOKENS and (best[:, 0] - best[:, 1]).min() > 1e-3
            places = torch.arange(len(ids))
            picked = logits[places, 37 * places % logits.shape[1]].view(torch.uint32).tolist()
            text = words.decode(ids[known:])
            fields = [name, prompt.encode().hex(), text.encode().hex(), array(ids.tolist())]
            texts.append(" ".join([*fields, array(picked)]))
    version = f"# transformers {transformers.__version__}, tokenizers {tokenizers.__version__}"
    for file, lines in ("llm_tokens.txt", tokens), ("llm_text.txt", texts):
        (HERE / file).write_text("\n".join([*lines, version, ""]))


if __name__ == "__main__":
    main(sys.argv[1])
