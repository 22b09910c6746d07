"""Writing frames as MP4, GIF or PNG."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import numpy as np
from PIL import Image

from simmel.core.extras import require
from simmel.core.files import replacing
from simmel.core.running import progress
from simmel.physics.engine.machine import Array
from simmel.views.films.screen import Shots

_BT709 = 1
"""FFmpeg's number for the colour space that browsers expect."""
_SWATCHES = 12
"""A GIF's colours are chosen from this many of its frames."""


def write(shots: Shots, times: Sequence[float], fps: float, path: Path) -> None:
    """A PNG holds the first of the times."""
    with replacing(path) as draft:
        if path.suffix.lower() == ".png":
            _image(shots(times[0])).save(draft)
        else:
            (_gif if path.suffix.lower() == ".gif" else _mp4)(shots, times, fps, draft)


def _frames(shots: Shots, times: Sequence[float]) -> Iterator[Array]:
    with progress("Drawing", len(times)) as advance:
        for time in times:
            yield shots(time)
            advance(1)


def _image(pixels: Array) -> Image.Image:
    return Image.fromarray(pixels).convert("RGB")


def _gif(shots: Shots, times: Sequence[float], fps: float, path: Path) -> None:
    """All frames share their colours, so only what changes is stored."""
    swatches = np.concatenate([shots(time)[::2, ::2] for time in times[:: -(-len(times) // _SWATCHES)]])
    colors = _image(swatches).quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    images = (_image(frame).quantize(palette=colors, dither=Image.Dither.NONE) for frame in _frames(shots, times))
    next(images).save(path, save_all=True, append_images=images, duration=round(1000 / fps), loop=0, optimize=False)


def _mp4(shots: Shots, times: Sequence[float], fps: float, path: Path) -> None:
    require("video", "MP4")
    import av
    from av.video.reformatter import VideoReformatter

    with av.open(path, "w", options={"movflags": "faststart"}) as file:
        stream = file.add_stream("libx264", Fraction(fps).limit_denominator(1001), {"preset": "ultrafast", "crf": "16"})
        stream.height, stream.width, _ = shots(times[0]).shape
        stream.pix_fmt, codec, converter = "yuv420p", stream.codec_context, VideoReformatter()
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709

        def encode(pixels: Array) -> None:
            frame = av.VideoFrame.from_numpy_buffer(pixels, "rgba")
            file.mux(stream.encode(converter.reformat(frame, format="yuv420p", dst_colorspace=_BT709)))

        with ThreadPoolExecutor(1) as encoder:  # a frame is encoded while the next is drawn
            last = encoder.submit(lambda: None)
            for pixels in _frames(shots, times):
                last.result()
                last = encoder.submit(encode, pixels)
            last.result()
        file.mux(stream.encode())
