"""`python -m stancemap`"""

from stancemap.cli import main

main()
