"""Runs the add-on without installing it: blender -b shot.blend -P export.py -- --help"""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parent))
    from proxyocc_export.command import main

    main(sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else [])
