import subprocess
import sys

WITHOUT_EXTRA = "import sys; sys.modules.update(torch=None, onnx=None); from emc_gaze_training.cli import main; main()"


def test_without_the_train_extra_a_command_says_how_to_get_it(tmp_path):
    command = [sys.executable, "-c", WITHOUT_EXTRA, "export", tmp_path / "checkpoint.npz", tmp_path / "model"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert "pip install '.[train]'" in result.stderr
    assert "Traceback" not in result.stderr
