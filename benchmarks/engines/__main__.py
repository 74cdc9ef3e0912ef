"""Exported trees in real engines, against Cycles: `./run python benchmarks/engines FOLDER`.

The pictures stay in the folder. The status is 1 if an engine prints an error or a figure is off.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

HERE = Path(__file__).resolve().parent
THREE = "three@0.188.0"
SILHOUETTE, COLOUR = 0.15, 20  # allowed: a share of Cycles' area, and steps of sRGB
MEGABYTES, MOTION = 10, 0.35
_PATIENCE = 900  # s


def in_godot(folder: Path, godot: str, renderer: str) -> list[str]:
    """Returns the errors that it printed."""
    (folder / "project.godot").write_text("config_version=5\n")
    shutil.copy(HERE / "shots.gd", folder)
    drawing = ["--rendering-method", renderer, "--audio-driver", "Dummy", "-s", "shots.gd"]
    lines = []
    for command in ([godot, "--headless", "--import"], ["xvfb-run", "-a", godot, *drawing]):
        done = subprocess.run(
            [*command, "--path", str(folder)], capture_output=True, text=True, timeout=_PATIENCE
        )
        lines += (done.stdout + done.stderr).splitlines()
    # A Godot without a store of certificates says so whatever it opens.
    return [line for line in lines if "ERROR" in line and "X509" not in line]


def in_three(folder: Path, chromium: str) -> list[str]:
    finished = threading.Event()

    class Handler(SimpleHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            Path(self.translate_path(self.path)).write_bytes(body)
            self.send_response(204)
            self.end_headers()
            if self.path == "/errors.txt":
                finished.set()

        def log_message(self, *_: Any) -> None:
            pass

    subprocess.run(
        ["npm", "install", "-s", "--ignore-scripts", "--prefix", folder, THREE], check=True
    )
    (folder / "node_modules" / ".gdignore").touch()
    shutil.copy(HERE / "shots.html", folder)
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=str(folder)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    flags = "--headless --no-sandbox --use-angle=swiftshader --enable-unsafe-swiftshader"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [chromium, *flags.split(), "--disable-background-networking"]
        command += [
            f"--user-data-dir={profile}",
            f"http://127.0.0.1:{server.server_port}/shots.html",
        ]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as browser:
            is_done = finished.wait(_PATIENCE)
            browser.terminate()
    server.shutdown()
    return (folder / "errors.txt").read_text().splitlines() if is_done else ["it did not finish"]


def look(path: Path) -> tuple[Any, Any]:
    """The cover of each pixel, and the mean sRGB of what is covered."""
    pixels = np.asarray(Image.open(path).convert("RGBA"), float)
    cover = pixels[..., 3] / 255
    linear = (cover[..., None] * (pixels[..., :3] / 255) ** 2.2).sum(axis=(0, 1))
    return cover, 255 * (linear / max(cover.sum(), 1e-9)) ** (1 / 2.2)


def judged(folder: Path, engine: str) -> list[str]:
    """Prints the figures, and returns those that are off."""
    faults = []
    for shot in json.loads((folder / "shots.json").read_text()):
        name = shot["name"]
        cover, colour = look(folder / engine / f"{name}.png")
        if "cycles" in shot:
            true_cover, true_colour = look(folder / "cycles" / f"{shot['cycles']}.png")
            share = cover.sum() / true_cover.sum()
            line = f"silhouette {share:.0%}, sRGB {colour.round()} against {true_colour.round()}"
            # Godot's Compatibility renderer adds the sun in sRGB, so its colours are only shown.
            is_tinted = engine != "godot" and np.abs(colour - true_colour).max() > COLOUR
            is_off = abs(share - 1) > SILHOUETTE or is_tinted
        elif name.endswith("shader-moved"):
            rig, rest = (
                look(folder / engine / f"{name.replace('shader-moved', other)}.png")[0]
                for other in ("rig-moved", "unmoved")
            )
            share = np.abs(cover - rig).sum() / np.abs(rest - rig).sum()
            line, is_off = f"differs from the rig {share:.0%} as much as at rest", not share < 0.6
        else:
            continue
        print(f"{engine:6} {name:22} {line}{'  OFF' * bool(is_off)}")
        faults += [f"{name} in {engine}"] * bool(is_off)
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(prog="benchmarks/engines", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--species", default="oak,spruce,willow", help="none: keep the folder's")
    parser.add_argument("--godot", metavar="PROGRAM")
    parser.add_argument("--renderer", default="gl_compatibility", help="Godot's")
    parser.add_argument("--chromium", metavar="PROGRAM", help="for three.js")
    given = parser.parse_args()
    folder, faults = given.folder.resolve(), []
    for name in ("cycles", "godot", "three"):
        (folder / name).mkdir(parents=True, exist_ok=True)
        (folder / name / ".gdignore").touch()
    if given.species != "none":
        command = [
            sys.executable,
            "-m",
            "plantsim.launcher",
            "run",
            str(HERE / "source.py"),
            str(folder),
        ]
        subprocess.run([*command, *given.species.split(",")], check=True, stdout=subprocess.DEVNULL)
    for name, report in json.loads((folder / "reports.json").read_text()).items():
        report.setdefault("error", 0)
        print(
            f"{name:16} {report['megabytes']:.1f} MB, motion of wood within {report['error']:.0%}"
        )
        if report["error"] > MOTION or ("levels" in report and report["megabytes"] > MEGABYTES):
            faults.append(name)
    if given.godot:
        faults += in_godot(folder, given.godot, given.renderer) + judged(folder, "godot")
    if given.chromium:
        faults += in_three(folder, given.chromium) + judged(folder, "three")
    print("Faults:" if faults else "No fault", *faults, sep="\n  ")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
