"""Recorded work."""

from ._handle import Resource, call, integer
from ._native import lib
from ._stream import StreamLike, stream_handle


class Graph(Resource):
    """The work of a `with device.record()` block. It keeps alive everything that it mentions."""

    __slots__ = ()

    def launch(self, stream: StreamLike = None) -> None:
        """Replays the work once."""
        call(lib.cubind_graph_launch, self._handle, 1, stream_handle(stream))

    def repeat(self, times: int, stream: StreamLike = None) -> None:
        """Replays the work many times over."""
        call(lib.cubind_graph_launch, self._handle, integer(times, "times"), stream_handle(stream))
