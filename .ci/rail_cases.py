"""Prints cases for `conform`: the rail energies that the public captures' own list of answers states."""

import json
import sys
from pathlib import Path

public = Path(sys.argv[1]).resolve()
cases = [
    {
        "name": f"rails of {capture['file']}",
        "area": "rails",
        "inputs": [str(public / capture["file"])],
        "checks": [
            {"sql": f"SELECT CAST(round(joules * 1e6) AS BIGINT) FROM energy WHERE name = '{rail}'", "want": energy}
            for rail, energy in capture["in_file"]["rail_energy_uws"].items()
        ],
    }
    for capture in json.loads((public / "expected.json").read_text())
    if "rail_energy_uws" in capture.get("in_file", {})
]
json.dump(cases, sys.stdout)
