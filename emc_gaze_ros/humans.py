"""The topics under /humans: the only use of hri_msgs."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

from hri_msgs import msg
from rclpy.exceptions import InvalidTopicNameException
from sensor_msgs.msg import Image
from std_msgs.msg import Header, String

from emc_gaze.arrays import Array
from emc_gaze.attention import CAMERA, Attention
from emc_gaze.attention.targets import face_id_of
from emc_gaze.clock import MAX_GAP_S
from emc_gaze.faces.face import Face
from emc_gaze.messages import humans
from emc_gaze_ros.links import ATTENTION, LATCHED, advertise
from emc_gaze_ros.messages.images import image_to_msg
from emc_gaze_ros.stage import StageNode

_GAZING_DEPTH = 16


class _OneFace:
    def __init__(self, node: StageNode, prefix: str) -> None:
        self.seen_s = 0.0
        self.roi = advertise(node, msg.NormalizedRegionOfInterest2D, f"{prefix}/roi", 1)
        self.landmarks = advertise(node, msg.FacialLandmarks, f"{prefix}/landmarks", 1)
        self.cropped = advertise(node, Image, f"{prefix}/cropped", 1)

    def show(self, face: Face, header: Header) -> None:
        if self.roi.get_subscription_count():
            (xmin, ymin), (xmax, ymax) = humans.region(face).tolist()
            self.roi.publish(
                msg.NormalizedRegionOfInterest2D(header=header, xmin=xmin, ymin=ymin, xmax=xmax, ymax=ymax, c=1.0)
            )
        if self.landmarks.get_subscription_count():
            found = humans.landmarks(face)
            inside = found.clip(0, 1)
            points = [
                msg.NormalizedPointOfInterest2D(x=x, y=y, c=float(seen))
                for (x, y), seen in zip(inside.tolist(), (inside == found).all(axis=1), strict=True)
            ]
            width, height = face.intrinsics.width_px, face.intrinsics.height_px
            self.landmarks.publish(msg.FacialLandmarks(header=header, landmarks=points, width=width, height=height))


class FaceTopics:
    """A face's publishers last as long as its id can, so that readers need not find them again after an occlusion."""

    def __init__(self, node: StageNode, namespace: str) -> None:
        self._node, self._prefix = node, f"{namespace}/faces"
        self._tracked = advertise(node, msg.IdsList, f"{self._prefix}/tracked", 1)
        self._faces: dict[int, _OneFace] = {}
        self._header = Header()
        node.while_active.callback(node.destroy_publisher, self._tracked)
        node.while_active.callback(self.expire, float("inf"))

    def wants_images(self) -> bool:
        return any(topics.cropped.get_subscription_count() for topics in self._faces.values())

    def show(self, faces: Sequence[Face], header: Header, now_s: float) -> None:
        self._header, ids = header, [humans.hri_id(face.face_id) for face in faces]
        for face, name in zip(faces, ids, strict=True):
            if face.face_id not in self._faces:
                self._faces[face.face_id] = _OneFace(self._node, f"{self._prefix}/{name}")
            self._faces[face.face_id].seen_s = now_s
            self._faces[face.face_id].show(face, header)
        if self._tracked.get_subscription_count():
            self._tracked.publish(msg.IdsList(header=header, ids=ids))

    def crop(self, faces: Sequence[Face], rgb: Array, header: Header) -> None:
        for face in faces:
            if (topics := self._faces.get(face.face_id)) and topics.cropped.get_subscription_count():
                topics.cropped.publish(image_to_msg(humans.cropped(face, rgb), header))

    def expire(self, now_s: float) -> None:
        """Drops the faces that have gone. When the frames have stopped, that also empties the list."""
        gone = [face_id for face_id, topics in self._faces.items() if now_s - topics.seen_s > MAX_GAP_S]
        for topics in map(self._faces.pop, gone):
            for publisher in (topics.roi, topics.landmarks, topics.cropped):
                self._node.destroy_publisher(publisher)
        if gone and not self._faces:
            self._tracked.publish(msg.IdsList(header=self._header))


class Gazing:
    """Who looks at whom. `hri_msgs/Gaze` names persons, and only a person manager knows whose a face is."""

    def __init__(self, node: StageNode, namespace: str) -> None:
        self._node, self._prefix = node, f"{namespace}/persons"
        self._publisher = advertise(node, msg.Gaze, f"{namespace}/interactions/gazing", _GAZING_DEPTH)
        self._following: dict[str, ExitStack] = {}
        self._face_of: dict[str, str] = {}
        node.while_active.callback(node.destroy_publisher, self._publisher)
        node.on_demand(self._publisher.get_subscription_count, self._start)

    def _start(self, until: ExitStack) -> None:
        until.callback(self._on_persons, msg.IdsList())
        self._node.subscribe(msg.IdsList, f"{self._prefix}/tracked", self._on_persons, 1, until)
        self._node.listen(ATTENTION, self._on_attention, until)

    def _on_persons(self, persons: msg.IdsList) -> None:
        for person in self._following.keys() - persons.ids:
            self._following.pop(person).close()
            self._face_of.pop(person, None)
        for person in persons.ids - self._following.keys():
            until = self._following[person] = ExitStack()
            try:
                topic = f"{self._prefix}/{person}/face_id"
                self._node.subscribe(String, topic, partial(self._on_face_id, person), LATCHED, until)
            except InvalidTopicNameException:
                self._node.get_logger().warning(f"The person id {person!r} cannot be part of a topic's name.")

    def _on_face_id(self, person: str, face: String) -> None:
        self._face_of.pop(person, None)  # So that the latest claim to a face comes last, and wins.
        self._face_of[person] = face.data

    def _on_attention(self, attentions: list[Attention], header: Header) -> None:
        person_of = {face: person for person, face in self._face_of.items()}
        for attention in attentions:
            other_id = face_id_of(attention.target)
            sender = person_of.get(humans.hri_id(attention.face_id))
            receiver = None if other_id is None else person_of.get(humans.hri_id(other_id))
            if sender and (receiver or attention.target == CAMERA):
                self._publisher.publish(msg.Gaze(header=header, sender=sender, receiver=receiver or ""))
