"""A BERT checkpoint of random weights, small enough to make on the spot."""

import re

from tests.fakenews.kit import corpus, needs


def tiny_bert(folder, lang="en"):
    """Writes it into the folder, and returns the option `checkpoint` that names it."""
    needs("torch", "transformers")
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    words = sorted(set(re.findall(r"\w+|\S", " ".join(corpus(lang=lang).texts))))
    vocabulary = {word: index for index, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(folder)
    shape = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(vocabulary), max_position_embeddings=64, **shape)).save_pretrained(folder)
    return str(folder)
