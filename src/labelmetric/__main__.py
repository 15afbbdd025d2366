import sys

from labelmetric.cli import main

sys.exit(main())
