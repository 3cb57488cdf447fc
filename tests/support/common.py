import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
BUILD = Path(os.environ.get("TILESIM_BUILD_DIR", ROOT / "build"))
EXAMPLES = ROOT / "examples"
# Its stored output is that of TensorFlow Lite's reference kernels.
SHAPES = EXAMPLES / "shapes"
MODEL = SHAPES / "model.tflite"
ENDLESS = "again:\n jump again\n"


def finished(*command: object, status: int = 0, **options) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    done = subprocess.run(
        words, capture_output=True, text=True, check=False, timeout=240, **options
    )
    assert done.returncode == status, f"{words}\n{done.stdout}\n{done.stderr}"
    return done


def output_of(*command: object, status: int = 0, **options) -> str:
    """Standard output; or for a command that should fail, standard error."""
    done = finished(*command, status=status, **options)
    return done.stdout if status == 0 else done.stderr


def command(*arguments: object, status: int = 0) -> str:
    return output_of(BUILD / "bin/tilesim", *arguments, status=status)


def notes_of(*arguments: object) -> str:
    return finished(BUILD / "bin/tilesim", *arguments).stderr
