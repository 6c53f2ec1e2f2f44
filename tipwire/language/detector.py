"""py3langid's Naive Bayes model of byte n-grams, with a prior for each language, as a post is often too short alone."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from tipwire.core.compiled import Floats, Ints, kernel
from tipwire.core.errors import TipwireError
from tipwire.language import SUPPORTED
from tipwire.language.codes import UNKNOWN

# The priors, as log odds against a language too rare for a code of two letters. `benchmarks.detection` measures them.
OTHER_PRIOR, SUPPORTED_PRIOR, ENGLISH_PRIOR = 1.0, 2.0, 2.5

_FOLDED = {"zxx": UNKNOWN, "ary": "ar", "arz": "ar", "wuu": "zh", "yue": "zh", "nn": "no", "uzs": "uz"}
_HALF_FLOATS = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)  # by their bits: numba has none


class Detector:
    """Scores as py3langid does, in a compiled loop, as its own would take longer than all the stages together."""

    def __init__(self) -> None:
        try:
            model = LanguageIdentifier.from_model_file(MODEL_FILE)
        except OSError as error:
            raise TipwireError(
                f"cannot unpack the language detector in the temporary folder (TMPDIR): {error}"
            ) from error
        self._moves = np.asarray(model.tk_nextmove).reshape(-1, 256)
        self._rows = np.array(model.tk_row, np.int32)
        self._features = np.array(model.tk_output, np.int32)
        self._weights = model.nb_ptc.view(np.uint16)
        self.codes: list[str] = [_FOLDED.get(code, code) for code in model.nb_classes]
        self.columns = {code: [at for at, other in enumerate(self.codes) if other == code] for code in self.codes}
        self._priors = np.array([_prior(code) for code in self.codes], np.float32)

    def likelihoods(self, cleaned: str) -> Floats:
        """A logarithm for each of `codes`, tempered by the text's length. All are 0 if no n-gram of it is known."""
        text = cleaned.lower().encode("utf-8", "replace")
        return _likelihoods(text, self._moves, self._rows, self._features, self._weights, _HALF_FLOATS)

    def best(self, cleaned: str, expected: Mapping[str, float]) -> str:
        odds = self.likelihoods(cleaned)
        if not odds[0]:
            return UNKNOWN
        odds += self._priors
        found = self.codes[odds.argmax()]
        if not expected:
            shares = np.exp(odds - odds.max())
            return found if shares[self.columns[found]].sum() > shares.sum() / 2 else UNKNOWN
        if expected.keys() == {found}:
            return found
        for code, gain in expected.items():
            for column in self.columns.get(code, ()):
                odds[column] += gain + max(SUPPORTED_PRIOR - _prior(code), 0)  # an expected language is not rare
        return self.codes[odds.argmax()]


def _prior(code: str) -> float:
    if code in SUPPORTED:
        return ENGLISH_PRIOR if code == "en" else SUPPORTED_PRIOR
    return OTHER_PRIOR if len(code) == 2 else 0.0


@kernel
def _likelihoods(
    text: bytes, moves: NDArray[np.uint32], rows: Ints, features: Ints, weights: NDArray[np.uint16], floats: Floats
) -> Floats:
    """An automaton finds the n-grams, and each counts by the logarithm of its uses."""
    found, state = np.empty(len(text), np.int32), 0
    for place, byte in enumerate(text):
        state = moves[rows[state], byte]
        found[place] = features[state]
    found.sort()
    totals, uses = np.zeros(weights.shape[1], np.float32), 0
    for place, feature in enumerate(found):
        uses += 1
        if place + 1 < len(found) and found[place + 1] == feature:
            continue
        if feature >= 0:
            share = np.float32(np.log1p(uses) / np.sqrt(len(text)))
            for column in range(len(totals)):
                totals[column] += share * floats[weights[feature, column]]
        uses = 0
    return totals
