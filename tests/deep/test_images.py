import numpy as np
import pandas as pd
import pytest
from helpers import labelmetric, toy, write_config
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import labelmetric as lm
from labelmetric.datasets import images
from labelmetric.learners import _bir_network as bir_network

TINY = {
    "channels": [4, 4],
    "n_hidden": 16,
    "n_components": 4,
    "batch_size": 16,
    "device": "cpu",
    "random_state": 0,
}


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="the deep extra is not installed")


def colored(n=48, size=8):
    """Noisy images in which each label brightens one colour."""
    rng = np.random.default_rng(0)
    Y = rng.integers(2, size=(n, 3))
    return (rng.integers(80, size=(n, size, size, 3)) + 170 * Y[:, None, None]).astype(np.uint8), Y


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        (Image.new("L", (5, 9), 90), [90] * 3),
        (Image.new("RGBA", (30, 4), (0, 0, 0, 0)), [255] * 3),
        (Image.new("LA", (3, 3), (10, 255)), [10] * 3),
        (Image.new("I;16", (3, 3), 128 * 256), [128] * 3),
        (Image.new("RGB", (3, 3), "red").convert("P"), [255, 0, 0]),
    ],
)
def test_any_mode_and_size_becomes_square_rgb(tmp_path, image, expected):
    image.save(tmp_path / "a.png")
    assert_array_equal(images.read_image(tmp_path / "a.png", 4), np.full((4, 4, 3), expected))


def test_exif_rotation_is_applied(tmp_path):
    pixels, exif = colored()[0][0], Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    Image.fromarray(np.rot90(pixels)).save(tmp_path / "a.png", exif=exif)
    assert_array_equal(images.read_image(tmp_path / "a.png", 8), pixels)


def test_unreadable_oversized_and_absent_images_are_named(tmp_path, monkeypatch):
    Image.new("L", (20, 20)).save(tmp_path / "big.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "big.png").read_bytes()[:45])
    with pytest.raises(lm.InputError, match=r"cut\.png: cannot be read"):
        images.read_image(tmp_path / "cut.png", 8)
    monkeypatch.setattr(images, "MOST_PIXELS", 399)
    with pytest.raises(lm.InputError, match=r"big\.png: has more than"):
        images.read_image(tmp_path / "big.png", 8)
    (tmp_path / "list.csv").write_text("file,a,b\nbig.png,1,0\ngone.png,0,1\n")
    with pytest.raises(lm.InputError, match=r"line 3: the image 'gone\.png'"):
        images.read_image_list(tmp_path / "list.csv", tmp_path, None)


def test_birdnn_loss_and_gradient_equal_the_shallow_bir(torch):
    from labelmetric.deep.network import embedding_loss

    (F, Y), G = toy(30), toy(30, seed=1)[0]
    tensors = [torch.tensor(array, requires_grad=True) for array in (F / 3, G)]
    loss = embedding_loss(*tensors, torch.tensor(Y * 1.0), 5, 2.0)
    loss.backward()
    for found, expected in zip(
        [loss.item(), *(tensor.grad for tensor in tensors)],
        bir_network.embedding_loss(F / 3, G, Y, 5, 2.0),
        strict=True,
    ):
        assert_allclose(found, expected, atol=1e-12)


def test_full_size_trunk_has_the_printed_shapes_and_takes_a_step(torch):
    pixels, Y = colored(2, 128)
    model = lm.BiRDNN(max_epochs=1, device="cpu", random_state=0).fit(pixels.reshape(2, -1), Y)
    layers = model.network_["trunk"]
    shapes = [
        tuple(layer.weight.shape) for layer in layers if isinstance(layer, torch.nn.Conv2d | torch.nn.Linear)
    ]
    assert shapes == [
        (192, 3, 3, 3),
        (256, 192, 3, 3),
        (512, 256, 3, 3),
        (1024, 512, 3, 3),
        (512, 1024 * 64),
        (3, 512),  # one output a label, as in AttCNN
    ]
    assert_allclose(layers[-1].bias.detach().abs().max(), 1e-3, rtol=1e-3)  # Adam's first step, from zero


@pytest.mark.parametrize("name", ["BiRDNN", "AttCNN"])
def test_a_resumed_fit_equals_an_unbroken_one(torch, tmp_path, name, caplog):
    pixels, Y = colored()
    X, kind = pixels.reshape(48, -1), getattr(lm, name)
    kind(max_epochs=2, checkpoint=str(tmp_path / "state"), **TINY).fit(X, Y)
    with caplog.at_level("INFO"):
        resumed = kind(max_epochs=4, checkpoint=str(tmp_path / "state"), **TINY).fit(X, Y)
    assert "resuming after epoch 2" in caplog.text
    torch.testing.assert_close(
        resumed.network_.state_dict(), kind(max_epochs=4, **TINY).fit(X, Y).network_.state_dict()
    )


@pytest.mark.scenario
def test_own_images_through_the_workflow(torch, tmp_path):
    transformers = pytest.importorskip("transformers", reason="the deep extra is not installed")
    settings = transformers.Dinov2Config(
        hidden_size=8, num_hidden_layers=1, num_attention_heads=1, patch_size=4, image_size=8
    )
    torch.manual_seed(0)
    transformers.Dinov2Model(settings).save_pretrained(tmp_path / "backbone")
    (tmp_path / "backbone/preprocessor_config.json").write_text(
        '{"image_mean": [0.5, 0.5, 0.5], "image_std": [0.2, 0.2, 0.2]}'
    )
    (tmp_path / "photos").mkdir()
    pixels, Y = colored(96)
    for at, image in enumerate(pixels):
        Image.fromarray(image).resize((8 + at, 20)).save(tmp_path / f"photos/{at}.png")
    pd.DataFrame(Y, [f"{at}.png" for at in range(96)], ["red", "green", "blue"]).to_csv(
        tmp_path / "photos.csv", index_label="file"
    )
    quick = TINY | {"channels": [16], "max_epochs": 15, "learning_rate": 0.01, "dropout": 0}
    study = {
        "datasets": ["photos"],
        "pairs": [["birdnn", "knn"], ["original", "attcnn"], ["pretrained", "knn"]],
        "params": {"birdnn": quick, "attcnn": quick},
        "image_size": 8,
        "backbone": "backbone",
    }
    write_config(
        tmp_path,
        run=["mine"],
        folds=2,
        studies={"mine": study},
        datasets={"photos": {"path": "photos.csv", "images": "photos"}},
    )
    labelmetric(tmp_path, "run")
    accuracy = (
        pd.read_csv(tmp_path / "results/mine/scores.csv")
        .query("measure == 'accuracy'")
        .groupby("learner")
        .value.mean()
    )
    assert len(accuracy) == 3
    assert accuracy.min() > 0.75
    assert (tmp_path / "results/mine/figures/neighbors.png").exists()
    assert not list(tmp_path.glob("results/**/*.checkpoint"))
