"""The detector: one frame in, people out."""

from collections.abc import Sequence
from os import PathLike

import numpy as np

from ..errors import InputError
from ..geometry.camera import Intrinsics
from ..geometry.roll import roll_of
from ..sensing.blindness import survey
from ..sensing.faults import calibration_fault, picture_fault
from ..sensing.frame import Frame
from ..sensing.images import check_intensity
from ..sensing.unseen import Unseen
from ..sensing.view import View
from ..settings import CameraSettings, Settings
from . import warming
from .model import Model
from .observations import Observations
from .observing import observe
from .people import People
from .scale import ScaleWatch

LOWEST_SCORE = 0.002


class Detector:
    """Finds people in depth images. It keeps no state between frames and uses one thread."""

    def __init__(
        self,
        model: str | PathLike[str] | Model | None = None,
        min_score: float = Settings.min_score,
        noiseless: bool = Settings.noiseless,
        depth_unit: float = Settings.depth_unit,
        classifier: str = Settings.classifier,
    ) -> None:
        """`noiseless` is for a simulator, whose images would pass for those of a broken camera.

        `depth_unit` is the metres in one count of the depth. One that is stated is never doubted.
        With `classifier="svm"`, the networks only propose boxes, and the SVMs alone score them.
        """
        if not 0 <= min_score <= 1:
            raise InputError(f"min_score must be from 0 to 1, got {min_score}")
        self.model = model if isinstance(model, Model) else Model.load(model)
        self.min_score = min_score
        self.noiseless = noiseless
        self.depth_unit = CameraSettings(depth_unit=depth_unit).depth_unit  # which checks it
        self.classifier = Settings(classifier=classifier).classifier

    def detect(
        self,
        depth: np.ndarray,
        intrinsics: Intrinsics,
        intensity: np.ndarray | None = None,
        up: Sequence[float] | np.ndarray | None = None,
    ) -> People:
        """`depth` is uint16 millimetres or float metres; `intensity` is grey or BGR on the same pixels.

        `up` is the direction of up in the optical frame. Without it, up is the image's.
        """
        return self.suspect(depth, intrinsics, intensity, up).above(max(self.min_score, LOWEST_SCORE)).people()

    def suspect(
        self,
        depth: np.ndarray,
        intrinsics: Intrinsics,
        intensity: np.ndarray | None = None,
        up: Sequence[float] | np.ndarray | None = None,
    ) -> Observations:
        """What `detect` knows before it applies the threshold."""
        view = View.of(Frame.of(depth, intrinsics, intensity, self.depth_unit), 0 if up is None else roll_of(up))
        return self.observe(view, None if self.depth_unit else ScaleWatch(self.model), self.noiseless)

    def observe(self, view: View, scale: ScaleWatch | None, noiseless: bool) -> Observations:
        """Everybody that it suspects, whatever their score, and where somebody could be unseen."""
        frame = view.frame
        if frame.intensity is not None:
            check_intensity(frame.intensity, frame.depth.shape)
        observations = observe(self.model, view, self.classifier)
        fault = calibration_fault(frame.camera, frame.depth.shape, frame.is_cropped)
        if not fault and not noiseless:
            fault = picture_fault(view)
        unseen = Unseen.broken(fault, frame.depth.shape) if fault else survey(view)
        # Last, because it may run the detector again.
        if scale and not unseen.is_broken and (fault := scale.fault(view, observations)):
            unseen = Unseen.broken(fault, frame.depth.shape)
        return observations.with_unseen(unseen)

    def warm_up(self) -> None:
        """Compiles every kernel, or loads it from the cache, so that the first real frame is on time."""
        for part in warming.PARTS:
            part(self.model)
        self.detect(warming.slope(), warming.CAMERA)
