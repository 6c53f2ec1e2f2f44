import json
import os
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import numpy as np
import pytest

from tests.fakenews.kit import accuracy, corpus, fitted, needs, reloaded
from tests.fakenews.tiny_bert import tiny_bert
from tipwire.core.errors import TipwireError

needs("torch", "transformers")

OPTIONS = {"bert": {"rate": 1e-2}, "bert-frozen": {"search": 0}}
ODD = ["", "🙂", "plot \ud83d", "the hidden plot " * 5000, "The council approved the annual budget."]


@pytest.fixture
def checkpoint(tmp_path):
    tiny_bert(tmp_path / "tiny")
    return tmp_path / "tiny"


@pytest.mark.parametrize("recipe", OPTIONS)
def test_it_learns_and_reloads_without_its_checkpoint(recipe, checkpoint, tmp_path):
    model = fitted(recipe, checkpoint=checkpoint, **OPTIONS[recipe])
    shutil.rmtree(checkpoint)
    assert accuracy(model) >= 0.9
    assert reloaded(model, tmp_path).scores(ODD).tolist() == model.scores(ODD).tolist()
    assert model.scores(ODD) == pytest.approx([model.scores([text])[0] for text in ODD], abs=1e-3)


@pytest.mark.parametrize("family", ["camembert", "electra", "roberta", "xlm-roberta"])
def test_berts_relatives_read_texts_of_any_length(family, checkpoint, tmp_path):
    from transformers import AutoConfig, AutoModel

    shape = json.loads((checkpoint / "config.json").read_text()) | {"model_type": family}
    AutoModel.from_config(AutoConfig.for_model(**shape)).save_pretrained(checkpoint)
    model = fitted("bert", checkpoint=checkpoint, epochs=1)
    assert reloaded(model, tmp_path).scores(ODD).tolist() == model.scores(ODD).tolist()


def test_it_can_be_scaled_down(checkpoint):
    from safetensors.numpy import load_file

    model = fitted("bert", checkpoint=checkpoint, layers=1, length=8, tune_embeddings=False, epochs=1, rate=1e-2)
    before, after = load_file(checkpoint / "model.safetensors"), model.learner.state()
    kept = {name: np.array_equal(before[name], after.get(f"weights.encoder.{name}")) for name in before}
    assert kept["embeddings.word_embeddings.weight"]
    assert not kept["encoder.layer.0.output.dense.weight"]
    assert {name.split(".")[4] for name in after if ".layer." in name} == {"0"}
    assert model.features.transform(corpus().texts).shape[1] == 8


def test_pickled_weights_are_refused(checkpoint):
    import torch
    from safetensors.torch import load_file

    torch.save(load_file(checkpoint / "model.safetensors"), checkpoint / "pytorch_model.bin")
    (checkpoint / "model.safetensors").unlink()
    with pytest.raises(TipwireError, match="weights as safetensors"):
        fitted("bert", checkpoint=checkpoint)


def test_a_checkpoints_own_code_is_not_run(checkpoint):
    (checkpoint / "own.py").write_text("raise SystemExit('it ran')")
    configure(checkpoint, model_type="own", auto_map={"AutoConfig": "own.Config", "AutoModel": "own.Model"})
    with pytest.raises(TipwireError, match="cannot download or open"):
        fitted("bert", checkpoint=checkpoint)


@pytest.mark.parametrize(
    ("change", "error"), [({"model_type": "gpt2"}, "use one of bert"), ({"num_hidden_layers": 3}, "lacks the weights")]
)
def test_an_unfit_checkpoint_is_refused(checkpoint, change, error):
    configure(checkpoint, **change)
    with pytest.raises(TipwireError, match=error):
        fitted("bert", checkpoint=checkpoint)


def test_a_refused_download_names_the_languages_checkpoint_and_the_fix(tmp_path):
    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(403)

        do_HEAD = do_GET  # noqa: N815

    with HTTPServer(("127.0.0.1", 0), Refusing) as hub:
        Thread(target=hub.serve_forever, daemon=True).start()
        settings = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path), "no_proxy": "*"}
        outside = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        script = "from tests.fakenews.kit import fitted; fitted('bert', 'pt')"
        run = subprocess.run([sys.executable, "-c", script], env=outside | settings, capture_output=True, text=True)
        hub.shutdown()
    assert "TipwireError: cannot download or open the checkpoint 'neuralmind/bert-base-portuguese-cased'" in run.stderr
    assert "Set the option `checkpoint`" in run.stderr


def configure(checkpoint, **changes):
    path = checkpoint / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
