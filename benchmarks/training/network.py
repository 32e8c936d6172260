"""`Model.log_odds` once more, for JAX to fit it."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from indexer.extract.html.marks import MARKS
from indexer.extract.main_content.model import Model
from training.examples import Example

FIRST_UNITS, MESSAGE, SECOND_UNITS = 64, 8, 32
BLOCKS_A_BATCH, PAGES_A_BATCH = 4096, 64
STEPS = 3000
LEARNING_RATE, DECAY = 0.01, 0.4
# Each page of a batch loses this share of the first units, and of the marks.
DROPPED_UNITS, DROPPED_MARKS = 0.2, 0.1
# For each labelled page.
VARIANTS = 0.25
# Beside the loss in F1, which is what the scores measure.
CROSS_ENTROPY_WEIGHT = 0.5
MARK_COLUMNS = 2 * len(MARKS)

Weights = dict[str, jax.Array]


class Batch(NamedTuple):
    """Pages end to end, and filled up with blocks that weigh nothing."""

    rows: np.ndarray
    pages: np.ndarray
    peers: np.ndarray
    spans: np.ndarray
    follows_headline: np.ndarray
    sizes: np.ndarray
    shares: np.ndarray
    weights: np.ndarray
    words: np.ndarray
    wanted: np.ndarray
    """By page, as is the next."""
    page_weights: np.ndarray


def train(examples: Sequence[Example], seed: int = 0) -> Model:
    random = np.random.default_rng(seed)
    sample = np.concatenate([example.rows for example in examples if not example.is_variant][::5])
    mean, spread = sample.mean(0), np.maximum(sample.std(0), 0.3)
    mean[-MARK_COLUMNS:], spread[-MARK_COLUMNS:] = 0, 0.5
    heard = (examples[0].spans.shape[1] + 2) * MESSAGE
    shapes = {
        "first": (len(mean) + 1, FIRST_UNITS),
        "messages": (FIRST_UNITS + 1, MESSAGE),
        "second": (FIRST_UNITS + 1, SECOND_UNITS),
        "heard": (heard, SECOND_UNITS),
        "last": (SECOND_UNITS + 1, 1),
    }
    weights = {
        name: jnp.array(random.normal(0, (2 * shape[0]) ** -0.5, shape))
        for name, shape in shapes.items()
    }
    state = _OPTIMIZER.init(weights)
    for number, batch in enumerate(islice(_batches(examples, random), STEPS)):
        weights, state = _step(weights, state, batch, mean, spread, seed * STEPS + number)
    parts = {name: np.array(part) for name, part in weights.items()}
    # The scaling is folded into the first layer.
    parts["first"][:-1] /= spread[:, None]
    parts["first"][-1] -= mean @ parts["first"][:-1]
    return Model(**parts)


def _batches(examples: Sequence[Example], random: np.random.Generator) -> Iterator[Batch]:
    fitting = [example for example in examples if len(example.rows) < BLOCKS_A_BATCH]
    is_variant = np.array([example.is_variant for example in fitting])
    chances = np.where(is_variant, VARIANTS * (~is_variant).sum() / is_variant.sum(), 1)
    pages, blocks = [], 0
    while True:
        for i in random.permutation((random.random(len(fitting)) < chances).nonzero()[0]):
            if blocks + len(fitting[i].rows) >= BLOCKS_A_BATCH or len(pages) + 1 == PAGES_A_BATCH:
                yield _batch(pages)
                pages, blocks = [], 0
            pages.append(fitting[i])
            blocks += len(fitting[i].rows)


def _batch(pages: list[Example]) -> Batch:
    sizes = [len(page.rows) for page in pages]
    starts = np.repeat(np.cumsum([0, *sizes[:-1]]), sizes)

    def filled(values: np.ndarray, size: int = BLOCKS_A_BATCH, filling: int = 0) -> np.ndarray:
        dtype = np.float32 if values.dtype.kind == "f" else np.intc
        padded = np.full((size, *values.shape[1:]), filling, dtype)
        padded[: len(values)] = values
        return padded

    return Batch(
        filled(np.concatenate([page.rows for page in pages])),
        filled(np.repeat(range(len(pages)), sizes), filling=PAGES_A_BATCH - 1),
        filled(np.concatenate([page.peers for page in pages]) + starts),
        filled((np.concatenate([page.spans for page in pages], -1) + starts).T),
        filled(np.concatenate([np.arange(len(page.rows)) >= page.headline for page in pages])),
        filled(np.concatenate([page.sizes for page in pages])),
        filled(np.concatenate([page.labels.shares for page in pages]) * 1.0),
        filled(np.concatenate([page.labels.weights * page.weight for page in pages])),
        filled(np.concatenate([page.labels.words for page in pages]) * 1.0),
        filled(np.array([page.labels.wanted for page in pages], float), PAGES_A_BATCH),
        filled(np.array([page.weight for page in pages], float), PAGES_A_BATCH),
    )


def _layer(rows: jax.Array, weights: jax.Array) -> jax.Array:
    return rows @ weights[:-1] + weights[-1]


def _log_odds(weights: Weights, batch: Batch, key: jax.Array) -> jax.Array:
    of_marks, of_units = jax.random.split(key)
    columns = batch.rows.shape[1]
    kept = jax.random.uniform(of_marks, (PAGES_A_BATCH, columns)) > DROPPED_MARKS
    kept |= jnp.arange(columns) < columns - MARK_COLUMNS
    units = jax.nn.relu(_layer(batch.rows * kept[batch.pages], weights["first"]))
    kept = jax.random.uniform(of_units, (PAGES_A_BATCH, FIRST_UNITS)) > DROPPED_UNITS
    units *= kept[batch.pages] / (1 - DROPPED_UNITS)
    messages = jax.nn.soft_sign(_layer(units, weights["messages"]))
    loudness = jnp.sqrt(batch.sizes)[:, None]
    weighted = jnp.hstack((messages * loudness, loudness))
    before = jnp.vstack((0 * weighted[:1], weighted.cumsum(0)))
    by_peers = jax.ops.segment_sum(weighted, batch.peers, BLOCKS_A_BATCH)[batch.peers]
    by_spans = before[batch.spans[..., 1]] - before[batch.spans[..., 0]]
    sums = jnp.concatenate((by_spans, by_peers[:, None]), 1)
    means = (sums[..., :-1] / (sums[..., -1:] + 1)).reshape(BLOCKS_A_BATCH, -1)
    # Each page lies above the one before, so that its peaks begin anew.
    floors = 4 * batch.pages[:, None]
    peaks = jax.lax.cummax(jnp.where(batch.follows_headline[:, None], messages, -1) + floors)
    heard = jnp.hstack((means, peaks - floors)) @ weights["heard"]
    return _layer(jax.nn.relu(_layer(units, weights["second"]) + heard), weights["last"])[:, 0]


def _loss(weights: Weights, batch: Batch, key: jax.Array) -> jax.Array:
    log_odds = _log_odds(weights, batch, key)
    words = jax.nn.sigmoid(log_odds) * batch.words
    right, taken = (
        jax.ops.segment_sum(each, batch.pages, PAGES_A_BATCH)
        for each in (words * batch.shares, words)
    )
    f1 = 2 * right / (taken + batch.wanted + 1e-3)
    entropy = optax.sigmoid_binary_cross_entropy(log_odds, batch.shares) @ batch.weights
    return (CROSS_ENTROPY_WEIGHT * entropy - f1 @ batch.page_weights) / 15


_OPTIMIZER = optax.chain(
    optax.clip_by_global_norm(1),
    optax.adamw(
        optax.warmup_cosine_decay_schedule(0, LEARNING_RATE, 30, STEPS), weight_decay=DECAY
    ),
)


@jax.jit
def _step(
    weights: Weights,
    state: optax.OptState,
    batch: Batch,
    mean: np.ndarray,
    spread: np.ndarray,
    number: int,
) -> tuple[Weights, optax.OptState]:
    scaled = batch._replace(rows=(batch.rows - mean) / spread)
    gradients = jax.grad(_loss)(weights, scaled, jax.random.key(number))
    updates, state = _OPTIMIZER.update(gradients, state, weights)
    return optax.apply_updates(weights, updates), state
