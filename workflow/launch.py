"""`python launch.py PACKAGE STEP ...` runs a step in a conda environment, which has only the dependencies.

It takes labelmetric from the folder PACKAGE, and nothing else from the environment that holds that folder.
"""

import runpy
import sys
from importlib.util import module_from_spec, spec_from_file_location

spec = spec_from_file_location("labelmetric", f"{sys.argv.pop(1)}/__init__.py")
sys.modules["labelmetric"] = module_from_spec(spec)
spec.loader.exec_module(sys.modules["labelmetric"])
runpy.run_module("labelmetric.pipeline", run_name="__main__")
