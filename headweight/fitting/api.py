"""`headweight.fit`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, Unpack, get_args

from headweight.auditing.thresholds import THRESHOLDS_FILE
from headweight.auditing.verdicts import load_audit_models
from headweight.base.errors import HeadweightError
from headweight.base.models import Model, save_model
from headweight.base.options import Location, Options, list_house_files
from headweight.base.progress import log
from headweight.base.settings import resolve_model_location
from headweight.evaluation.api import read_corpus, try_step, validate_seed
from headweight.evaluation.dataset import build_dataset
from headweight.fitting.headlines import fit_headline_model
from headweight.fitting.summary import fit_summary_model
from headweight.fitting.thresholds import fit_thresholds, sample_published_articles
from headweight.local.options import Articles, build_settings
from headweight.local.writing import validate_output_directory
from headweight.matching.model import HEADLINE_MODEL
from headweight.summaries.salience import SUMMARY_MODEL_PATH

Part = Literal["threshold", "headlines", "summaries"]


def fit(
    articles: Articles,
    output: Location,
    *,
    review_budget: float | None = None,
    only: Part | None = None,
    house: Location | Sequence[Location] | None = None,
    deep: bool | None = None,
    deep_model: Location | None = None,
    separate: bool = False,
    seed: int = 0,
    **options: Unpack[Options],
) -> list[str]:
    """Fit the audit's threshold, the headline model and the summary model on a corpus's training split.

    Args:
        articles: The corpus or, with `separate`, a list of corpora.
        output: The directory to write to, which any function then takes as `model`.
        review_budget: The share of published headlines that the audit may flag. By default, 0.02.
        only: Fit only this part.
        house: House files. The findings that they accept do not count against the budget.
        deep: Also set the threshold of the entailment model.
        deep_model: Another entailment model's name or directory.
        separate: Treat each item of `articles` as a corpus of its own. The corpora count equally.
        seed: Seeds the samples and the training.
        **options: See `Options`.

    Returns:
        A note for each part that could not be fitted. A part that is not fitted is copied from `model`, if given.
        Otherwise `output` keeps its file, or gets a copy of the shipped one.

    Raises:
        HeadweightError: An argument or the input is invalid, or no part has enough training articles.
    """
    if only not in (None, *get_args(Part)):
        raise HeadweightError(f"only must be threshold, headlines or summaries, got {only!r}")
    validate_seed(seed)
    settings = build_settings(
        options,
        fitting={"review_budget": review_budget},
        headlines={"house": list_house_files(house), "deep": deep, "deep_model": resolve_model_location(deep_model)},
    )
    validate_output_directory(output)
    if only in (None, "threshold"):
        load_audit_models(settings)  # A missing model or house file fails here, before the slow work.
    datasets, samples = [], []
    for corpus in articles if separate and isinstance(articles, list | tuple) else [articles]:
        rows, counts = read_corpus(corpus, settings)
        datasets.append(dataset := build_dataset(rows, settings))
        samples.append(sample_published_articles(rows, dataset, seed))
        log.warning("%s; %s for training", counts, f"{dataset.train.sum():,}")
    parts: dict[Part, tuple[Path, Callable[[], Model]]] = {
        "threshold": (THRESHOLDS_FILE, lambda: fit_thresholds(samples, settings, seed)),
        "headlines": (HEADLINE_MODEL, lambda: fit_headline_model(datasets, settings, seed)),
        "summaries": (SUMMARY_MODEL_PATH, lambda: fit_summary_model(datasets, settings, seed)),
    }
    notes: list[str] = []
    models = {}
    for part in [only] if only else parts:
        log.info("fitting: %s", part)
        models[part] = try_step(notes, parts[part][1])
    if not any(models.values()):
        raise HeadweightError("; ".join(notes))
    data_hashes = {f"corpus {number}": dataset.hash_training_split() for number, dataset in enumerate(datasets, 1)}
    Path(output).mkdir(parents=True, exist_ok=True)
    for part, (shipped_path, _) in parts.items():
        path = Path(output, shipped_path.name)
        if model := models.get(part):
            save_model(model, path, data_hashes=data_hashes, seed=seed)
        elif (source := Path(settings.model or shipped_path.parent, path.name)).exists() and (
            settings.model or not path.exists()
        ):
            path.write_bytes(source.read_bytes())
    return [f"{note}; that part is not refitted" for note in notes]
