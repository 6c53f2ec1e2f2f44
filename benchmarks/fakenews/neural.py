"""BFND's networks on MultiBanFake, and BERT on Fake.br.

BERT is scaled down for a CPU: the multilingual checkpoint's lower layers, on the first 128 tokens.
"""

from benchmarks.fakenews import Row

MULTILINGUAL = {"checkpoint": "google-bert/bert-base-multilingual-cased", "length": 128}

ROWS = [
    Row("autoencoder", "bangla", options={"features": 1000}, note="n is 1,000, not 5,000"),
    Row("hashing", "bangla", options={"features": 1000}, note="the autoencoder's input, for comparison"),
    *(
        Row(recipe, "bangla", options={"indices": indices})
        for recipe in ("lstm", "gru", "cnn-lstm", "cnn-gru")
        for indices in ("md5", "vocabulary")
    ),
    Row("bert-frozen", "fakebr", options={**MULTILINGUAL, "layers": 4}, note="scaled down"),
    Row(
        "bert",
        "fakebr",
        published={"test": 0.96, "G1 custom": 0.93, "G1 covid": 0.83},
        options={**MULTILINGUAL, "layers": 6, "epochs": 2, "dropout": 0, "tune_embeddings": False},
        note="scaled down",
    ),
]
