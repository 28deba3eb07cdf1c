"""The finder for a camera that may be mirrored or turned."""

from emc_gaze.arrays import Array
from emc_gaze.camera.images import checked_rgb
from emc_gaze.camera.mounting import upright_image, upright_intrinsics
from emc_gaze.faces.face import Face
from emc_gaze.faces.finder import FaceFinder
from emc_gaze.geometry.camera import Intrinsics


class UprightFinder(FaceFinder):
    """Takes images and intrinsics as they arrive, and finds the faces of the upright picture."""

    def observe(self, rgb: Array, intrinsics: Intrinsics | None = None) -> list[Face]:
        return super().observe(*self._upright(rgb, intrinsics))

    def update(self, rgb: Array, stamp_s: float, intrinsics: Intrinsics | None = None) -> list[Face]:
        rgb, intrinsics = self._upright(rgb, intrinsics)
        return super().update(rgb, stamp_s, intrinsics)

    def _upright(self, rgb: Array, camera: Intrinsics | None) -> tuple[Array, Intrinsics | None]:
        return upright_image(checked_rgb(rgb), self.settings), camera and upright_intrinsics(camera, self.settings)
