"""Runs the examples, and shrinks their pictures into docs/gallery/. `make gallery` runs this."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / "docs/gallery"
SIZE = (320, 200)

# For each picture, what Python runs. The file that the example writes is at `{}`.
COMMANDS = {
    "mpm_fluid": "examples/mpm_fluid.py --frames 36 --output {}.gif",
    "fractal": "examples/fractal.py --width 640 --height 400 --output {}.png",
    "nbody": "examples/nbody.py --bodies 6000 --width 640 --height 400 --output {}.png",
    "sdf_renderer": "examples/sdf_renderer.py --width 640 --height 400 --output {}.png",
    "sparse_mpm": "examples/sparse_mpm.py --output {}.png",
    "ripples": "-m lanewise run --frames 40 --record {}.gif examples/ripples.py",
    "mpm_throw": "examples/mpm_throw.py --output {}.png",
    "cartpole_gradients": "examples/cartpole_gradients.py --output {}.png",
    "shear_layer": "examples/mpi/shear_layer.py --steps 6000 --output {}.npy",
    "articulated_bodies": "examples/classic/articulated_bodies.py --output {}.png",
    "cloth": "examples/classic/cloth.py --output {}.png",
    "fem_beam": "examples/classic/fem_beam.py --output {}.png",
    "lattice_boltzmann": "examples/classic/lattice_boltzmann.py --output {}.png",
    "marching_squares": "examples/classic/marching_squares.py --output {}.png",
    "mpm_snow": "examples/classic/mpm_snow.py --output {}.png",
    "multigrid_cg": "examples/classic/multigrid_cg.py --output {}.png",
    "path_tracer": "examples/classic/path_tracer.py --width 480 --height 300 --output {}.png",
    "position_based_fluid": "examples/classic/position_based_fluid.py --output {}.png",
    "stable_fluids": "examples/classic/stable_fluids.py --output {}.png",
}


def vorticity(velocity):
    """Return two periods of a plane flow, red where it turns left and blue where right."""
    turn = np.gradient(velocity[..., 1], axis=0) - np.gradient(velocity[..., 0], axis=1)
    turn = np.tile(turn / abs(turn).max(), (2, 1)).T[::-1, :, None]
    shade = 1 - abs(turn) * np.where(turn > 0, (0.2, 0.9, 0.9), (0.9, 0.6, 0.2))
    return Image.fromarray((255 * shade).astype(np.uint8))


def read(path):
    if path.suffix == ".npy":
        return vorticity(np.load(path))
    with Image.open(path) as image:
        image.seek(image.n_frames - 1)
        return image.convert("RGB")


def shrink(image):
    """Fit a picture into `SIZE`. If its edge is mostly one colour, that is the margin's too."""
    pixels = np.asarray(image)
    edge = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    colours, counts = np.unique(edge, axis=0, return_counts=True)
    if counts.max() < len(edge) / 2:
        return ImageOps.fit(image, SIZE, Image.Resampling.LANCZOS)
    backdrop = colours[counts.argmax()]
    subject = image.crop(Image.fromarray((pixels != backdrop).any(axis=-1)).getbbox())
    subject = ImageOps.expand(subject, max(subject.size) // 20, tuple(backdrop))
    return ImageOps.pad(subject, SIZE, Image.Resampling.LANCZOS, tuple(backdrop))


def draw(name):
    with tempfile.TemporaryDirectory() as scratch:
        arguments = [word.format(Path(scratch, name)) for word in COMMANDS[name].split()]
        subprocess.run([sys.executable, *arguments], cwd=ROOT, check=True)
        (written,) = Path(scratch).iterdir()
        shrink(read(written)).save(FOLDER / f"{name}.webp", quality=80, method=6)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(COMMANDS)}; by default, all")
    names = parser.parse_args().names or COMMANDS
    if unknown := sorted(set(names) - set(COMMANDS)):
        parser.error(f"no picture is named {unknown[0]!r}")
    FOLDER.mkdir(exist_ok=True)
    for name in names:
        print(f"==> {name}", flush=True)
        draw(name)


if __name__ == "__main__":
    main()
