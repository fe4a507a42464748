"""Regenerate the published JSON Schema of a stored run."""

import json
from pathlib import Path

from czbench.store.records import RunResult

if __name__ == "__main__":
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    text = json.dumps(schema | RunResult.model_json_schema(), indent=2)
    target = Path(__file__).parent.parent / "czbench" / "store" / "result.schema.json"
    target.write_text(text + "\n", encoding="utf-8")
