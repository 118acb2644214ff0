"""Fine-tuning of a causal language model, with deterministic resumption from checkpoints."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import torch

from stancemap import progress
from stancemap.errors import SettingsError, StudyError
from stancemap.generative import weights as model_weights
from stancemap.generative.adapters import Tensors
from stancemap.generative.loss import compute_summed_loss
from stancemap.generative.offsets import OFFSET_RATE_FACTOR, CommunityOffsets
from stancemap.generative.packing import IGNORE_INDEX, Batch, Epoch, TokenizedCorpus
from stancemap.generative.phase import TrainingPhase
from stancemap.scoring.backends.batch_size import AdaptiveBatchSize, estimate_batch_size

CHECKPOINT_SECONDS = 30.0
CHECKPOINT_SPACING = 20
"""Minimum ratio of the checkpoint interval to the time taken to write a checkpoint."""
WARMUP_SHARE = 0.05
MICRO_BATCH_TOKENS = 1024
"""Tokens per gradient accumulation step on devices other than CUDA."""


@dataclass(frozen=True)
class TrainingResult:
    """The trained tensors, training token count and held-out loss of one phase."""

    weights: Tensors
    tokens: int
    held_out_loss: float | None


class Trainer:
    """A model and its optimizer for one `TrainingPhase`."""

    def __init__(
        self,
        phase: TrainingPhase,
        device: torch.device,
        initial_weights: Tensors | None = None,
        communities: Sequence[int] = (),
    ) -> None:
        """Each of `communities` gets its own offsets to the adapters."""
        self.phase = phase
        train = phase.train
        self.model = model_weights.load_model(train.model).to(device)
        if train.block > (context_length := model_weights.get_context_length(self.model)):
            raise SettingsError(
                f"train.block={train.block} exceeds the model's context length of "
                f"{context_length} tokens. Lower train.block."
            )
        self.weights = model_weights.make_trainable(self.model, train, phase.seed)
        self.offsets = CommunityOffsets(self.model, self.weights, communities)
        self.weights |= {name: p.detach() for name, p in self.offsets.parameters.items()}
        if initial_weights is not None:
            self._assign_weights(initial_weights)
        shared_parameters = [p for p in self.model.parameters() if p.requires_grad]
        offset_parameters = list(self.offsets.parameters.values())
        self.parameters = shared_parameters + offset_parameters
        groups = [{"params": shared_parameters}, {"params": offset_parameters}]
        self.optimizer = torch.optim.AdamW(groups, weight_decay=0.0, fused=True)
        text_config = self.model.config.get_text_config()
        bytes_per_token = (
            12 * text_config.vocab_size
            + 48 * text_config.hidden_size * text_config.num_hidden_layers
        )
        blocks = estimate_batch_size(
            device, bytes_per_token * train.block, MICRO_BATCH_TOKENS // train.block
        )
        self._micro_batch_size = AdaptiveBatchSize(min(blocks, train.batch))

    def fit(
        self, corpus: TokenizedCorpus, held_out: TokenizedCorpus, checkpoint_path: Path, label: str
    ) -> TrainingResult:
        """Train one phase. The last phase returns its best epoch, others their final weights."""
        phase, train = self.phase, self.phase.train

        @lru_cache(maxsize=1)
        def get_epoch(epoch_index: int) -> Epoch:
            return Epoch(corpus, train.block, [phase.seed, epoch_index])

        # 1. Phases partition one step sequence, so an unchanged corpus continues its epoch.
        steps_per_epoch = math.ceil(len(get_epoch(0).starts) / train.batch)
        total_steps = steps_per_epoch * train.epochs
        if phase.token_budget:
            total_steps = min(total_steps, round(phase.token_budget / (train.batch * train.block)))
        total_steps = max(total_steps, phase.phase_count)
        first_step, end_step = (
            total_steps * n // phase.phase_count for n in (phase.index, phase.index + 1)
        )

        # 2. Resume from the checkpoint, unless it is missing or corrupt.
        completed_steps, tokens, best_loss = first_step, 0, math.inf
        best_weights: Tensors = {}
        with suppress(StudyError):
            completed_steps, tokens, best_loss, best_weights = self._restore_checkpoint(
                model_weights.read_tensors(checkpoint_path)
            )

        next_checkpoint_time = time.monotonic() + CHECKPOINT_SECONDS
        with progress.show_progress(
            label, end_step - first_step, completed_steps - first_step
        ) as advance:
            for step in range(completed_steps, end_step):
                # 3. Seed per step, so that checkpoints need no random generator state.
                torch.manual_seed(int(np.random.default_rng([phase.seed, step]).integers(2**62)))
                epoch_index, step_in_epoch = divmod(step, steps_per_epoch)
                block_count = len(get_epoch(epoch_index).starts)  # varies a little with the order
                blocks = slice(
                    block_count * step_in_epoch // steps_per_epoch,
                    block_count * (step_in_epoch + 1) // steps_per_epoch,
                )
                warmup_factor = min(
                    1, (step - first_step + 1) / max(1, WARMUP_SHARE * (end_step - first_step))
                )
                learning_rate = train.learning_rate * warmup_factor * (1 - step / total_steps)
                tokens += self.step(get_epoch(epoch_index).get_batch(blocks), learning_rate)

                # 4. Select the best epoch by held-out loss over the full vocabulary.
                if phase.index == phase.phase_count - 1 and (
                    step_in_epoch == steps_per_epoch - 1 or step == end_step - 1
                ):
                    loss = self.compute_held_out_loss(held_out)
                    if loss is not None and loss < best_loss:
                        best_loss, best_weights = loss, self._copy_weights()

                # 5. Write a checkpoint.
                if (now := time.monotonic()) >= next_checkpoint_time:
                    model_weights.save_tensors(
                        self._get_checkpoint_state(step + 1, tokens, best_loss, best_weights),
                        checkpoint_path,
                    )
                    next_checkpoint_time = now + max(
                        CHECKPOINT_SECONDS, CHECKPOINT_SPACING * (time.monotonic() - now)
                    )
                advance(1)
        return TrainingResult(
            best_weights or self._copy_weights(), tokens, best_loss if best_weights else None
        )

    def step(self, batch: Batch, learning_rate: float) -> int:
        """Run one optimizer step on `batch`, and return its number of labeled tokens."""
        tokens = int((batch.labels != IGNORE_INDEX).sum())
        self.model.train(self.phase.train.dropout)
        self._micro_batch_size.run(partial(self._accumulate_gradients, batch, tokens))
        if not torch.nn.utils.clip_grad_norm_(self.parameters, 1.0).isfinite():
            raise SettingsError("Training diverged. Lower train.learning_rate.")
        for group, factor in zip(self.optimizer.param_groups, (1, OFFSET_RATE_FACTOR), strict=True):
            group["lr"] = factor * learning_rate
        self.optimizer.step()
        return tokens

    def _accumulate_gradients(self, batch: Batch, tokens: int, size: int) -> None:
        self.optimizer.zero_grad()
        for start in range(0, len(batch.tokens), size):
            blocks = slice(start, start + size)
            (self._compute_loss(batch, blocks, self.phase.train.softmax_tokens) / tokens).backward()

    def _compute_loss(self, batch: Batch, blocks: slice, softmax_tokens: int = 0) -> torch.Tensor:
        self.offsets.set_communities(batch.communities[blocks])
        return compute_summed_loss(self.model, batch, blocks, softmax_tokens)

    @torch.no_grad()
    def compute_held_out_loss(self, corpus: TokenizedCorpus) -> float | None:
        """Return the mean cross-entropy per token in nats, or None if `corpus` is empty."""
        epoch = Epoch(corpus, self.phase.train.block, [0], without_overlap=True)
        self.model.eval()

        def compute_total_loss(size: int) -> float:
            parts = (epoch.get_batch(slice(n, n + size)) for n in range(0, len(epoch.starts), size))
            return sum(self._compute_loss(part, slice(None)).item() for part in parts)

        return (
            self._micro_batch_size.run(compute_total_loss) / len(corpus.tokens)
            if len(corpus.tokens)
            else None
        )

    def _copy_weights(self) -> Tensors:
        return {name: p.detach().to("cpu", copy=True) for name, p in self.weights.items()}

    @torch.no_grad()
    def _assign_weights(self, tensors: Tensors) -> None:
        for name, weight in self.weights.items():
            weight.copy_(tensors[name])

    def _get_checkpoint_state(
        self, completed_steps: int, tokens: int, best_loss: float, best_weights: Tensors
    ) -> Tensors:
        state = {
            "progress": torch.tensor([completed_steps, tokens, best_loss], dtype=torch.float64)
        }
        state |= self.weights | {f"best/{name}": tensor for name, tensor in best_weights.items()}
        for index, moments in self.optimizer.state_dict()["state"].items():
            state |= {f"adam/{index}/{name}": tensor for name, tensor in moments.items()}
        return state

    def _restore_checkpoint(self, state: Tensors) -> tuple[int, int, float, Tensors]:
        self._assign_weights(state)
        best_weights: Tensors = {}
        moments: dict[int, Tensors] = {}
        for key, tensor in state.items():
            match key.split("/"):
                case ["best", name]:
                    best_weights[name] = tensor
                case ["adam", index, name]:
                    moments.setdefault(int(index), {})[name] = tensor.clone()
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        completed_steps, tokens, best_loss = state["progress"].tolist()
        return int(completed_steps), int(tokens), best_loss, best_weights
