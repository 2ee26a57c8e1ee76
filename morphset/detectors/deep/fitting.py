"""The pass over the samples, with its checkpoints, and the trial on dev."""

import io
import math
import pickle
import time
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from morphset.detectors.deep.network import FrozenNetwork
from morphset.detectors.deep.pairs import Pairs
from morphset.evaluation.metrics.curves import curve_of
from morphset.morphers.gan.devices import reuse_freed_memory, torch_threads
from morphset.support.files import write_atomic
from morphset.support.progress import Report, silent

_PAIRS_A_STEP = 10
_SECONDS_BETWEEN_SAVES = 120


@dataclass(frozen=True)
class DevResult:
    auc: float
    eer: float
    threshold: float


class Run:
    """A network in training. Pair i depends on i alone, so a run can go on from any step."""

    def __init__(self, network: FrozenNetwork, device: torch.device, checkpoint: Path, identity: str) -> None:
        self.network = network.to(device).eval()
        self.device = device
        self.checkpoint = checkpoint
        self.identity = identity
        self.pairs_done = 0

    def resume(self) -> bool:
        """False if the checkpoint is damaged, or is of other people or settings."""
        try:
            saved = torch.load(self.checkpoint, map_location=self.device, weights_only=True)
        except (RuntimeError, EOFError, OSError, ValueError, pickle.UnpicklingError):
            return False
        if not isinstance(saved, dict) or saved.get("identity") != self.identity:
            return False
        self.network.seen = saved["seen"]
        self.pairs_done = saved["pairs_done"]
        return True

    def fit(self, train: Pairs, samples: int, cores: int = 1, report: Report = silent) -> None:
        """Go on until the network has learnt from this many samples."""
        if self.device.type == "cpu":
            reuse_freed_memory()
        pairs = math.ceil(samples / 2)
        makers = cores // 4  # making the images takes far less time than the network does
        loader: DataLoader[Any] = DataLoader(
            train,  # type: ignore[arg-type]
            batch_size=_PAIRS_A_STEP,
            sampler=range(self.pairs_done, pairs),
            num_workers=makers,
        )
        last_saved = time.monotonic()
        # Each thread takes whole pairs. Threads that share one convolution wait for each other on a busy machine.
        with torch_threads(1), ThreadPoolExecutor(cores - makers) as threads:
            for batch in loader:
                self._observe(threads, *(part.to(self.device) for part in batch))
                if time.monotonic() - last_saved > _SECONDS_BETWEEN_SAVES:
                    train.require_consent()
                    self._save()
                    last_saved = time.monotonic()
                report("Training", 2 * self.pairs_done, 2 * pairs)
            train.require_consent()
            self.network.solve()

    @torch.no_grad()
    def try_on(self, dev: Pairs, report: Report = silent) -> DevResult:
        scores = []
        with torch_threads(1):
            for index in range(len(dev)):
                scores += self.network(*torch.from_numpy(dev[index].images).to(self.device).unbind(1)).tolist()
                report("Setting the threshold", index + 1, len(dev))
        curve = curve_of(np.array(scores), np.tile([False, True], len(dev)))
        assert curve is not None
        # Midway to the next score below, since on an easy dev split the gap between the classes is wide.
        upper = min(curve.eer_threshold, 1.0)
        lower = max((score for score in scores if score < upper), default=upper)
        return DevResult(curve.auc, curve.eer, (lower + upper) / 2)

    @torch.no_grad()
    def _observe(self, threads: Executor, batch: Tensor, well_made: Tensor, crude: Tensor) -> None:
        """Every other pair is mirrored. One pair at a time is the quickest, as it stays in the processor's cache."""
        pairs = [pair.flip(3) if number % 2 else pair for number, pair in enumerate(batch, self.pairs_done)]
        features = list(threads.map(lambda pair: self.network.features(*pair.unbind(1)), pairs))
        self.pairs_done += len(batch)
        labels = torch.tensor([0.0, 1.0], device=self.device).repeat(len(batch))
        self.network.observe(torch.cat(features), labels, well_made.repeat_interleave(2), crude.repeat_interleave(2))

    def _save(self) -> None:
        buffer = io.BytesIO()
        torch.save({"identity": self.identity, "seen": self.network.seen, "pairs_done": self.pairs_done}, buffer)
        write_atomic(self.checkpoint, buffer.getvalue())
