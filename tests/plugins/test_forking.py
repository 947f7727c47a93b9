import os
import subprocess
import sys

import pytest

SCRIPT = """
import os, signal, sys, threading, time
import dragoman

class Slow:
    def find_spec(self, name, path, target):
        if name == "dragoman_adapters.ragas":
            spec = importlib.machinery.PathFinder.find_spec(name, path)
            run = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (started.set(), time.sleep(0.5), run(module))
            return spec

import importlib.machinery
started = threading.Event()
sys.meta_path.insert(0, Slow())
threading.Thread(target=dragoman.get_adapter, args=["ragas"]).start()
started.wait()
if not os.fork():
    signal.alarm(30)
    print(dragoman.get_adapter("ragas").name, flush=True)
    os._exit(0)
os.wait()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_that_is_forked_while_a_plugin_loads_can_use_it():
    assert subprocess.check_output([sys.executable, "-c", SCRIPT]).split() == [b"ragas"]
