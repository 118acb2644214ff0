"""How well the built-in, model-labelled leans agree with other tables of outlets.

python benchmarks/outlets.py DATA/outlets/mbfc.csv DATA/outlets/audience.csv
"""

import argparse
from pathlib import Path

import pandas as pd
from measure import print_table

from stancemap.config.outlets import Outlets
from stancemap.outlets.registry import OutletRegistry


def compare_leans(table: Path) -> dict[str, object]:
    built_in, reference = (
        OutletRegistry(Outlets()).leans,
        OutletRegistry(Outlets(table=str(table))).leans,
    )
    paired = pd.DataFrame({"built_in": built_in, "reference": reference}).dropna()
    sided = paired[(paired != 0).all(axis=1)]
    return {
        "table": table.name,
        "built-in outlets": len(built_in),
        "in both": len(paired),
        "Spearman": paired["built_in"].corr(paired["reference"], method="spearman"),
        "off-centre in both": len(sided),
        "same side": f"{(sided['built_in'] * sided['reference'] > 0).mean():.1%}",
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path)
    print_table(
        [compare_leans(table) for table in parser.parse_args().tables], "Agreement of leans"
    )
