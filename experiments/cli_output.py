"""What the commands print: results on standard output, as JSON or as a table, and messages on standard error."""

import json
import math
import sys
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from neuronet.tabular import Table, printable
lazy from neuronet.data.record import Dataset
lazy from neuronet.experiments.catalogue import Report
lazy from neuronet.reference.scenes import String
lazy from neuronet.vision.detections import Detection
lazy from neuronet.vision.predictions import Predictions

ERRORS_SHOWN = 10


def _write(lines: Iterable[str], stream: TextIO) -> None:
    text, encoding = "\n".join(map(printable, lines)), stream.encoding or "utf-8"
    # Flushed here, where a closed pipe is handled, and not as the interpreter exits.
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def say(*lines: str) -> None:
    _write(lines, sys.stdout)


def tell(message: str) -> None:
    _write([message], sys.stderr)


def counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def _json(document: object) -> None:
    # JSON has no NaN or infinity, so they become null.
    say(json.dumps(json.loads(json.dumps(document), parse_constant=lambda _: None)))


def _aligned(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    cells = [header, *([printable(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in cells]


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    say(*_aligned(header, rows))


def predictions(data: Dataset, named: Predictions, as_json: bool) -> None:
    accuracy = None if data.labels is None else named.accuracy(data.labels)
    rows = list(zip(data.names, named.labels.tolist(), named.scores.tolist(), strict=True))
    if as_json:
        records = [{"input": name, "label": label, "score": score} for name, label, score in rows]
        _json({"accuracy": accuracy, "predictions": records})
    elif data.labels is None:
        _table(("input", "label", "score"), ((name, label, f"{score:.3f}") for name, label, score in rows))
    else:
        wrong = [
            (name, label, f"{score:.3f}", truth)
            for (name, label, score), truth in zip(rows, data.labels.tolist(), strict=True)
            if label != truth
        ]
        if wrong:
            _table(("input", "label", "score", "true label"), wrong[:ERRORS_SHOWN])
        if len(wrong) > ERRORS_SHOWN:
            say(f"... and {len(wrong) - ERRORS_SHOWN:,} more wrong; --json gives every prediction")
        say(f"accuracy {accuracy:.2%} ({len(rows) - len(wrong):,} of {len(rows):,})")


def _outcome(fit: Any) -> tuple[str, str]:
    if fit is None:
        return "-", "failed: the detection lies outside the image"
    return f"{fit.cost:.4g}", "converged" if fit.converged else f"failed: {fit.reason}"


def detections(found: Sequence[Detection], as_json: bool) -> None:
    if as_json:
        _json([each.as_json() for each in found])
    elif found:
        box = "x", "y", "width", "height"
        rows = ((str(d.file), d.label, f"{d.score:.3f}", *(f"{getattr(d, k):.1f}" for k in box)) for d in found)
        if hasattr(found[0], "fit"):
            fitted = ((*row, *_outcome(vars(each)["fit"])) for row, each in zip(rows, found, strict=True))
            _table(("file", "label", "score", *box, "cost", "fit"), fitted)
        else:
            _table(("file", "label", "score", *box), rows)
    else:
        tell("Nothing was found; a lower --threshold keeps weaker candidates")


def strings(found: Sequence[String], as_json: bool) -> None:
    if as_json:
        _json([each.as_json() for each in found])
    else:
        _table(("file", "text", "score"), ((str(each.file), each.text, f"{each.score:.3f}") for each in found))


def verdict(comparison: dict[str, Any]) -> str:
    """Whether step I is the same by both methods, from the JSON of a comparison."""
    levels = [level for image in comparison["images"] for level in image["levels"]]
    counts, centres, found = (
        sum(level[key] for level in levels) for key in ("differing_counts", "differing_centres", "network_centres")
    )
    where = f"{counted(len(levels), 'scale', 'scales')} of {counted(len(comparison['images']), 'image', 'images')}"
    if comparison["identical"]:
        same = f"the same count maps and {counted(found, 'candidate centre', 'candidate centres')}"
        return f"Identical: S and Hough voting give {same} at {where}."
    wrong = f"{counted(counts, 'count', 'counts')} and {counted(centres, 'candidate centre', 'candidate centres')}"
    return f"Not identical: S and Hough voting differ in {wrong} at {where}."


def caption(detector: str, learned_by: str) -> str:
    """The side that did not learn the model has no classifier, which a reader of its scores should know."""
    return f"{detector} (borrowed)" if {detector, learned_by} == {"network", "counting"} else detector


def comparison_tables(comparison: dict[str, Any]) -> list[Table]:
    """The first places that differ, and a row for each detector."""

    def percent(rate: float) -> str:
        return "-" if math.isnan(rate) else f"{rate:.1%}"

    def row(name: str, detections: int, seconds: float, scores: dict[str, Any] | None) -> list[str]:
        cells = [caption(name, comparison["learned_by"]), f"{seconds:.3f}", f"{detections:,}"]
        if scores:
            cells += [f"{scores['found']:,} of {scores['objects']:,}", f"{scores['false']:,}"]
            cells += [
                percent(scores[key]) for key in ("recall", "precision", "average_precision", "equal_error_recall")
            ]
        return cells

    keys = ("label", "level", "row", "column", "kind", "network", "counting")
    places = [(i["file"], *(str(each[key]) for key in keys)) for i in comparison["images"] for each in i["differences"]]
    tables = [Table("", ("file", *keys), places[:ERRORS_SHOWN])] if places else []
    rows = [row(**each) for each in comparison["detectors"]]
    rates = "found", "false", "recall", "precision", "average precision", "recall at equal error"
    return [*tables, Table("", ("detector", "seconds", "detections", *rates)[: len(rows[0])], rows)]


def comparison_lines(comparison: dict[str, Any]) -> list[str]:
    lines = [verdict(comparison)]
    for table in comparison_tables(comparison):
        lines += ["", *table.text().split("\n")]
    return lines


def comparison(document: dict[str, Any], as_json: bool) -> None:
    if as_json:
        _json(document)
    else:
        say(*comparison_lines(document))


def experiments(listed: list[dict[str, str]], as_json: bool) -> None:
    if as_json:
        _json(listed)
    else:
        _table(("name", "summary", "in the book"), ((e["name"], e["summary"], e["source"]) for e in listed))


def report(result: Report, as_json: bool) -> None:
    def number(value: float | None) -> str:
        return "-" if value is None else f"{value:.6g}"

    if as_json:
        _json(result.as_json())
    else:
        rows = ((name, number(each["value"]), number(each["published"])) for name, each in result.figures.items())
        _table(("figure", "value", "published"), rows)
