"""A disc of particles winds round two wells. Checks the result against NumPy, and draws it as an SVG file."""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import cubind

COUNT, STEPS, DT, SOFTENING = 6000, 300, 0.005, 0.05
WELLS = [{"position": (0, 0), "strength": 1}, {"position": (1.3, 0.4), "strength": 0.15}]
DRAGS = (0.0, 0.2)


def disc() -> NDArray[np.float64]:
    """Positions, and the velocities of circular orbits."""
    random = np.random.default_rng(1)
    radius, angle = random.uniform(0.3, 1, COUNT), random.uniform(0, 2 * np.pi, COUNT)
    outward = np.stack([np.cos(angle), np.sin(angle)], axis=1)
    speed = radius / (radius**2 + SOFTENING) ** 0.75
    return np.stack([outward * radius[:, None], outward[:, ::-1] * (-1, 1) * speed[:, None]])


def advance(dev: cubind.Device, drag: float) -> NDArray[np.float32]:
    """Runs on from wherever the last call stopped, though it keeps nothing: the state stays on the device."""
    state = dev.persistent("particles", lambda: dev.array(disc(), "float2"))
    mod = dev.compile(Path(__file__).with_suffix(".cu"))
    params = {"time": {"dt": DT, "drag": drag}, "softening": SOFTENING, "wells": WELLS, "count": COUNT}
    mod.update({"params": params, "position": state[0], "velocity": state[1]})
    with dev.record() as step:
        mod.kernel("kick").over(COUNT)()
        mod.kernel("drift").over(COUNT)()
    step.repeat(STEPS)
    return state[0].read()


def reference() -> NDArray[np.float64]:
    position, velocity = disc()
    for drag in np.repeat(DRAGS, STEPS):
        for well in WELLS:
            offset = well["position"] - position
            squared = (offset**2).sum(axis=1, keepdims=True) + SOFTENING
            velocity += DT * well["strength"] * offset / squared**1.5
        velocity *= 1 - drag * DT
        position += DT * velocity
    return position


def draw(position: NDArray[np.float32], path: Path) -> None:
    hues = 200 + 200 * (np.hypot(*disc()[0].T) - 0.3)
    dots = (
        f'<circle cx="{x:.3f}" cy="{-y:.3f}" r=".005" fill="hsl({hue:.0f},90%,65%)"/>'
        for (x, y), hue in zip(position, hues, strict=True)
    )
    head = '<svg xmlns="http://www.w3.org/2000/svg" width="800" height="800" viewBox="-1.3 -1.6 3 3">'
    path.write_text("\n".join([head, '<rect x="-2" y="-2" width="4" height="4"/>', *dots, "</svg>"]))


device, picture = cubind.device(), Path(sys.argv[1] if len(sys.argv) > 1 else "particles.svg")
for drag in DRAGS:
    result = advance(device, drag)
device.forget("particles")
error = np.abs(result - reference()).max()
draw(result, picture)
print(f"particles: {len(DRAGS) * STEPS} steps on {device.id}, within {error:.1e} of NumPy; wrote {picture}")
assert error < 1e-3
