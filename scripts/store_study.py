"""Store a small synthetic study, which every later release has to open.

Run it once for each new format of the study directory: `.venv/bin/python scripts/store_study.py`.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import stancemap
from stancemap.io.store import File
from stancemap.pipeline.migrations import FORMAT
from stancemap.synthetic import Design, write_demo

TESTS = Path(__file__).parent.parent / "tests"


def main() -> None:
    sys.path.insert(0, str(TESTS))
    import model_fixtures

    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        demo = write_demo(directory, design=Design(authors=80, communities=4, posts_per_author=10))
        models = (
            model_fixtures.create_causal_model(directory / "tiny-causal"),
            model_fixtures.create_entailment_model(directory / "tiny-entailment"),
        )
        settings = demo.settings | model_fixtures.create_tiny_settings(*models)
        methods = ["finetuned-mp", "combined"]
        store = stancemap.run(
            demo.posts, directory / "study", methods=methods, settings=settings
        ).store
        for derived_name in (File.TASKS, File.DEMO, File.REPORT, "work/cache"):
            store.remove_path(derived_name)
        manifest = store.get_path(File.MANIFEST)
        manifest.write_text(manifest.read_text().replace(name, "/elsewhere"))
        archive_path = TESTS / "stored" / f"synthetic-format-{FORMAT}"
        print(shutil.make_archive(str(archive_path), "zip", store.root))


if __name__ == "__main__":
    main()
