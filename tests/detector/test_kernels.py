import os
import subprocess
import sys

from depth_ped_detector.kernels.compiler import kernel


def test_a_kernel_that_has_nowhere_to_be_cached_still_runs():
    assert kernel(eval("lambda x: 2 * x"))(21) == 42  # it has no file, and so no cache folder


def test_a_kernel_is_compiled_again_when_a_file_that_it_depends_on_changes(tmp_path):
    (package := tmp_path / "sample").mkdir()
    (package / "__init__.py").touch()
    (package / "middle.py").write_text("from .bottom import FACTOR")
    source = "from depth_ped_detector.kernels.compiler import kernel\nfrom .middle import FACTOR\n"
    (package / "top.py").write_text(source + "@kernel\ndef scale(x):\n    return FACTOR * x")
    program = "from sample.top import scale; print(scale(2), len(scale.stats.cache_hits))"

    def run(factor):
        (package / "bottom.py").write_text(f"FACTOR = {factor}")
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.check_output([sys.executable, "-c", program], env=environment, text=True).split()

    assert [run(3), run(3), run(4)] == [["6", "0"], ["6", "1"], ["8", "0"]]
