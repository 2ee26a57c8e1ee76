"""The training loop, with its checkpoints."""

import copy
import io
import math
import pickle
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from torch.utils.data import DataLoader

from morphset.detectors.deep import batches
from morphset.detectors.deep.network import FaceNetwork, PatchNetwork
from morphset.evaluation.metrics.curves import curve_of
from morphset.morphers.gan.devices import reuse_freed_memory, torch_threads
from morphset.support.errors import MorphsetError
from morphset.support.files import write_atomic
from morphset.support.progress import Report, Tell

_LEARNING_RATE = 8e-4
_WARM_UP_STEPS = 20
_LARGEST_GRADIENT = 2.0
_CHECKS = (0.4, 0.7, 1.0)
"""When the network is tried on dev, as shares of the run."""
_SECONDS_BETWEEN_SAVES = 20
_MOST_THREADS = 8
"""The batches are too small to keep more threads busy."""


@dataclass(frozen=True)
class DevResult:
    samples: int
    """How many the network had learnt from."""
    auc: float
    eer: float
    threshold: float


class Run:
    """A network in training. Its checkpoint holds all that is needed to go on, and the best weights so far."""

    def __init__(self, samples: int, device: torch.device, checkpoint: Path, identity: str) -> None:
        self.steps = math.ceil(samples / batches.IMAGES)
        self.device = device
        self.checkpoint = checkpoint
        self.identity = identity
        self.network = PatchNetwork().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimiser = torch.optim.AdamW(self.network.parameters(), _LEARNING_RATE, fused=True)
        self.step = 0
        self.best: DevResult | None = None
        self.best_weights: dict[str, Any] = {}

    def resume(self) -> bool:
        """False if the checkpoint is damaged, or is of other people or settings."""
        try:
            saved = torch.load(self.checkpoint, map_location=self.device, weights_only=True)
        except (RuntimeError, EOFError, OSError, ValueError, pickle.UnpicklingError):
            return False
        if not isinstance(saved, dict) or saved.get("identity") != self.identity:
            return False
        self.network.load_state_dict(saved["network"])
        self.optimiser.load_state_dict(saved["optimiser"])
        self.step = saved["step"]
        self.best = DevResult(**saved["best"]) if saved["best"] else None
        self.best_weights = saved["best_weights"]
        return True

    def fit(self, train: batches.Pairs, dev: batches.Pairs, cores: int, report: Report, tell: Tell) -> DevResult:
        """Train to the end, and leave the network with the weights that did best on dev."""
        on_cpu = self.device.type == "cpu"
        if on_cpu:
            reuse_freed_memory()
        loaders = cores // 3 if on_cpu else cores - 1
        loader: DataLoader[Any] = DataLoader(
            batches.Batches(train),  # type: ignore[arg-type]
            batch_size=None,
            sampler=range(self.step, self.steps),
            num_workers=loaders,
        )
        checks = {math.ceil(share * self.steps) for share in _CHECKS}
        last_saved = time.monotonic()
        # Half of the cores: threads wait for each other at every layer, so one that shares its core stalls all.
        with torch_threads(min(max(1, cores // 2), _MOST_THREADS)):
            for patches, labels in loader:
                self._learn(patches, labels)
                report("Training", self.step * batches.IMAGES, self.steps * batches.IMAGES)
                if self.step in checks:
                    result = self._try_on(dev)
                    tell(f"After {result.samples:,} samples: EER {result.eer:.1%} and AUC {result.auc:.3f} on dev.")
                if self.step in checks or time.monotonic() - last_saved > _SECONDS_BETWEEN_SAVES:
                    train.require_consent()
                    self._save()
                    last_saved = time.monotonic()
        assert self.best is not None
        self.network.load_state_dict(self.best_weights)
        return self.best

    def _learn(self, patches: torch.Tensor, labels: torch.Tensor) -> None:
        warming = min(1.0, (self.step + 1) / _WARM_UP_STEPS)
        cooling = min(1.0, 1.5 * (1 - self.step / self.steps))
        self.optimiser.param_groups[0]["lr"] = _LEARNING_RATE * warming * cooling
        logits = self.network(patches.to(self.device))
        loss = functional.binary_cross_entropy_with_logits(logits, labels.to(self.device))
        self.optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), _LARGEST_GRADIENT)
        self.optimiser.step()
        self.step += 1

    @torch.no_grad()
    def _try_on(self, dev: batches.Pairs) -> DevResult:
        judge = FaceNetwork(self.network).eval()
        scores = []
        for index in range(len(dev)):
            crops = np.stack(dev[index])
            scores.extend(judge(torch.from_numpy(crops).to(self.device)).tolist())
        self.network.train()
        if not np.isfinite(scores).all():
            raise MorphsetError("The training has diverged; try another `seed=`.")
        curve = curve_of(np.array(scores), np.tile([False, True], len(dev)))
        assert curve is not None
        result = DevResult(self.step * batches.IMAGES, curve.auc, curve.eer, min(curve.eer_threshold, 1.0))
        # The AUC uses every score, so it is steadier than the EER on a few people.
        if self.best is None or result.auc >= self.best.auc:
            self.best = result
            self.best_weights = copy.deepcopy(self.network.state_dict())
        return result

    def _save(self) -> None:
        saved = {
            "identity": self.identity,
            "network": self.network.state_dict(),
            "optimiser": self.optimiser.state_dict(),
            "step": self.step,
            "best": asdict(self.best) if self.best else None,
            "best_weights": self.best_weights,
        }
        buffer = io.BytesIO()
        torch.save(saved, buffer)
        write_atomic(self.checkpoint, buffer.getvalue())
