import re
import shutil
import sys
from pathlib import Path

from common import EXAMPLES, ROOT, output_of


def test_the_examples_of_the_python_page_run_one_after_another():
    shutil.copytree(EXAMPLES, "examples")
    page = (ROOT / "docs/run/python.md").read_text()
    blocks = re.findall(r"```python\n(.*?)```", page, flags=re.DOTALL)
    here = [block for block in blocks if "dask" not in block]  # dask_test.py has a cluster
    Path("page.py").write_text("\n".join([*here, "test_kernel(); test_model(); print('done')"]))
    assert output_of(sys.executable, Path("page.py").resolve(), cwd="examples/shapes").endswith(
        "done\n"
    )
