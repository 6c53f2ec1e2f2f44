"""LDAVAE and its two halves.

On MediaEval the events held out for calibration show no signal, so each model answers near the base rate.
"""

from benchmarks.fakenews import Row
from benchmarks.fakenews.remembering import Remembered
from tipwire.fakenews import recipes

# `ldavae` reuses the autoencoder that `vae` has just trained, which is the one that it would train.
_latent = recipes.latent
recipes.latent = lambda options: Remembered(_latent(options))

ROWS = [
    *(
        Row(recipe, corpus)
        for corpus in ("isot", "covid", "mediaeval")
        for recipe in ("vae", "ldavae", "lda", "baseline")
    ),
    Row("ldavae", "mediaeval", options={"calibration": "none"}),
]
