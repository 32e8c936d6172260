#!/usr/bin/env python3
"""Install the index template: `python scripts/install_template.py --es URL [--index NAME]`.

It is `warcdex template install`, and needs a Python in which warcdex is installed.
"""

import sys

if __name__ == "__main__":
    try:
        from indexer.cli.main import main
    except ModuleNotFoundError:
        print("Error: warcdex is not installed. Run `pip install .` first.", file=sys.stderr)
        sys.exit(2)
    sys.argv[1:1] = ["template", "install"]
    main()
