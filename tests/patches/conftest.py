import re

import pytest


@pytest.fixture
def own_tests(python, tmp_path):
    """Runs another library's tests under the patches, and returns how many passed."""

    def run(*arguments):
        script = f"""
            import os, pytest
            os.chdir({str(tmp_path)!r})
            options = ["-q", "--tb=short", "--disable-warnings", "-p", "no:cacheprovider"]
            with mk.patch_numpy(), mk.patch_scipy():
                print(int(pytest.main([*options, "--pyargs", *{arguments}])))
        """
        report, _, status = python(script).rpartition("\n")
        assert status == "0", report
        return int(re.search(r"(\d+) passed", report)[1])

    return run
