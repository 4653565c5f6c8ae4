import sys

from riskbounds.cli.parser import main

sys.exit(main())
