"""Every SQL model keeps to the grain that it declares."""

from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import costreplay
from costreplay.sql.runner import model_files, read_model, tables_read
from costreplay.store.opening import open_writer
from costreplay.studies.loading import load_study

ROOT = Path(costreplay.__file__).parent


def repeated_keys(writer):
    writer.prepare(model_files())
    repeats = {}
    for model in map(read_model, model_files()):
        table = f"{'main' if model.scope == 'public' else 'internal'}.{model.name}"
        table = f"({model.sql})" if model.scope == "inline" else table
        repeats[model.name] = writer.database.rows(f"select {model.key} from {table} group by all having count(*) > 1")
    return {name: rows[:3] for name, rows in repeats.items() if rows}


def test_keys_are_unique_on_the_bundled_data(store):
    with open_writer(store) as writer:
        writer.ingest([ROOT / "fixtures"])
        load_study(writer, ROOT / "fixtures" / "demo" / "study.toml")
        assert repeated_keys(writer) == {}


def test_keys_are_unique_on_all_shared_data_at_once(shared_data, store):
    with open_writer(store) as writer:
        writer.ingest([shared_data])
        for study in ("search-bench", "agents-bench", "sense"):
            load_study(writer, shared_data / "studies" / study / "study.toml")
        assert repeated_keys(writer) == {}


def test_the_subjects_of_the_models_form_no_circle():
    subjects = {name: path.parent.name for name, path in model_files().items()}
    needs = defaultdict(set)
    for name, subject in subjects.items():
        needs[subject] |= {subjects.get(table, subject) for table in tables_read(read_model(name).sql)} - {subject}
    assert next(TopologicalSorter(needs).static_order()) == "sources"
