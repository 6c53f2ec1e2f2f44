"""LDAVAE (Hosseini et al. 2022): a variational autoencoder's latent vector and LDA's topics, together or alone."""

from functools import partial

from tipwire.fakenews.features.indices import VocabularyIndices
from tipwire.fakenews.features.words import words
from tipwire.fakenews.learners.classic import chosen_learner
from tipwire.fakenews.neural.limits import check_limits, neural
from tipwire.fakenews.parts import Features
from tipwire.fakenews.recipe import Option, Options, Recipe
from tipwire.fakenews.recipes.neural import schedule

_SHARED: dict[str, Option] = {"vocabulary": 10_000, "learner": "logistic"}
_LDA: dict[str, Option] = {**_SHARED, "topics": 10}
_VAE: dict[str, Option] = {
    **_SHARED,
    "embedding": 32,
    "latent": 32,
    "length": 100,
    "vae_l2": 0.05,
    "head_l2": 0.3,
    **schedule(10, 64, 5e-3),
}


def latent(options: Options) -> Features:
    with neural(options):
        from tipwire.fakenews.neural.vae import Latent
    vocabulary = VocabularyIndices(partial(words, lang=options.lang), options.vocabulary, options.length)
    return Latent(vocabulary, Options(seed=options.seed, **{name: getattr(options, name) for name in _VAE}))


def _topics(options: Options, beside: Features | None = None) -> Features:
    from tipwire.fakenews.features.topics import Topics

    check_limits(options)
    vocabulary = VocabularyIndices(partial(words, lang=options.lang, stop_words=True), options.vocabulary)
    return Topics(vocabulary, options, beside)


RECIPES = {
    "ldavae": Recipe(
        "A variational autoencoder's latent vector and LDA topics, which explain it",
        lambda options: _topics(options, latent(options)),
        chosen_learner,
        {**_VAE, **_LDA},
    ),
    "vae": Recipe("LDAVAE's latent vector alone", latent, chosen_learner, _VAE),
    "lda": Recipe("LDAVAE's topics alone", _topics, chosen_learner, _LDA),
}
