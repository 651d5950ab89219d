"""Prints the tables of docs/accuracy.md. Usage: study.py COLLSIM DATA_DIRECTORY [STUDY...]"""

import csv
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy

import formulas

Row = dict[str, str]
RowFilter = Callable[[Row], bool]
Grouping = Callable[[Row], tuple[int, str]]

# Each is a job, a collective and the algorithms to take from it, or None for all.
FITTED_CALLS = {
    "marenostrum5": [("M01", "allreduce", None), ("M02", "allgather", ["ring"]),
                     ("M03", "alltoall", ["linear", "modified_bruck"]), ("M03", "bcast", ["binomial"])],
    "lumi": [("U01", "allreduce", None), ("U03", "allgather", None)],
}
# Nothing says which algorithm, or which radix, these ran.
UNKNOWN_LUMI_ALGORITHMS = {"default", "non_blocking", "k_bruck"}


def read_rows(path: Path) -> list[Row]:
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def run_calibration(program: Path, fitted: list[Row], judged: list[Row]) -> tuple[list[Row], list[Row]]:
    """Returns both sets of rows, each row with collsim's prediction."""
    sets = {"fitted": fitted, "judged": judged}
    with tempfile.TemporaryDirectory() as directory:
        for name, members in sets.items():
            with open(Path(directory, name), "w", newline="") as file:
                writer = csv.DictWriter(file, fitted[0].keys())
                writer.writeheader()
                writer.writerows(members)
        subprocess.run([program, "calibrate", "fitted", "--judge", "judged", "--residuals", "out"],
                       cwd=directory, check=True, stdout=sys.stderr)
        predicted = read_rows(Path(directory, "out"))
    fitted, judged = ([{**members[int(row["line"]) - 2], **row} for row in predicted if row["set"] == name]
                      for name, members in sets.items())
    return fitted, judged


def compute_errors(rows: list[Row], model: str) -> Iterator[float]:
    return (abs(float(row[model]) / float(row["measured_s"]) - 1) for row in rows)


def compute_regrets(rows: list[Row], model: str) -> Iterator[float]:
    """Algorithms compete only within a job. One that has two implementations counts with their median."""
    calls: dict[tuple[str, ...], dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        calls[row["run"], row["benchmark"], row["ranks"], row["bytes"]][row["algorithm"]].append(row)
    for algorithms in calls.values():
        times = [(float(same[0][model]), float(numpy.median([float(row["measured_s"]) for row in same])))
                 for _, same in sorted(algorithms.items())]
        if len(times) > 1:
            yield min(times, key=lambda time: time[0])[1] / min(measured for _, measured in times) - 1


def format_quantiles(values: Iterable[float]) -> str:
    listed = list(values)
    return "{:.0%} / {:.0%}".format(*numpy.quantile(listed, [0.5, 0.9])) if listed else ""


def group_by_collective(row: Row) -> tuple[int, str]:
    return 0, row["benchmark"]


def group_by_layout(row: Row) -> tuple[int, str]:
    return int(row["ranks"]), f"{row['nodes']} nodes, {row['ppn']} a node"


def group_by_size(row: Row) -> tuple[int, str]:
    return (0, "up to 64 KiB") if int(row["bytes"]) <= 65536 else (1, "over 64 KiB")


def print_table(title: str, rows: list[Row]) -> None:
    columns = {"Error": (compute_errors, "predicted_s")}
    if "formula_s" in rows[0]:
        columns |= {"Formula's error": (compute_errors, "formula_s"), "Regret": (compute_regrets, "predicted_s"),
                    "Formula's regret": (compute_regrets, "formula_s")}
    groups = {"all": rows}
    groupings: list[Grouping] = [group_by_collective, group_by_layout, group_by_size]
    for grouping in groupings:
        for row in sorted(rows, key=grouping):
            groups.setdefault(grouping(row)[1], []).append(row)
    print(f"\n{title}\n\n| Judged | Rows | Predicted / measured | {' | '.join(columns)} |")
    print("|---" * (3 + len(columns)) + "|")
    for name, group in groups.items():
        bias = numpy.median([float(row["predicted_s"]) / float(row["measured_s"]) for row in group])
        cells = [format_quantiles(measure(group, model)) for measure, model in columns.values()]
        print(f"| {name} | {len(group)} | {bias:.2f} | {' | '.join(cells)} |", flush=True)


def is_library_default(row: Row) -> bool:
    return row["algorithm"] == "default"


def is_fitted_pico_row(row: Row) -> bool:
    return not is_library_default(row) and any(
        (row["run"], row["collective"]) == (run, collective) and (not names or row["algorithm"] in names)
        for run, collective, names in FITTED_CALLS[row["system"]])


def study_one_rank_per_node(program: Path, rows: list[Row]) -> None:
    """Also judges the rows with four ranks a node, for which nothing inside a node was fitted."""
    fitted, judged = run_calibration(program, [row for row in rows if is_fitted_pico_row(row)],
                                     [row for row in rows if not is_fitted_pico_row(row) and int(row["ppn"]) <= 4])
    title = f"{rows[0]['system']}: fitted on {len(fitted)} rows"
    forced = [row for row in judged if row["ppn"] == "1" and row["ompi_alg_id"] != "0"]
    for row, time in zip(forced, formulas.predictions(fitted, forced)):
        row["formula_s"] = time
    print_table(f"{title}, forced algorithms", forced)
    for name, others in (("the library's choice", [row for row in judged if (row["ppn"], row["ompi_alg_id"]) == ("1", "0")]),
                         ("four ranks a node", [row for row in judged if row["ppn"] == "4"])):
        if others:
            print_table(f"{title}, {name}", others)


def study_split(program: Path, title: str, rows: list[Row], is_fitted: RowFilter, is_judged: RowFilter) -> None:
    fitted, judged = run_calibration(program, list(filter(is_fitted, rows)), list(filter(is_judged, rows)))
    print_table(f"{title}: fitted on {len(fitted)} rows", judged)


def study_abci(program: Path, rows: list[Row], system: str) -> None:
    def is_fitted(row: Row) -> bool:
        return not row["algorithm"] or (row["nodes"], row["ppn"]) == ("1", "4")

    study_split(program, system, [row for row in rows if row["system"] == system], is_fitted,
                lambda row: not is_fitted(row))


def main() -> None:
    program, directory = (Path(word).resolve() for word in sys.argv[1:3])
    marenostrum = read_rows(directory / "pico_marenostrum5.csv")
    lumi = [row for row in read_rows(directory / "pico_lumi.csv") if row["algorithm"] not in UNKNOWN_LUMI_ALGORITHMS]
    abci = read_rows(directory / "abci_osu.csv")
    studies: dict[str, Callable[[], None]] = {
        "marenostrum5": lambda: study_one_rank_per_node(program, marenostrum),
        "lumi": lambda: study_one_rank_per_node(program, lumi),
        "abci-a": lambda: study_abci(program, abci, "abci-a"),
        "abci-v": lambda: study_abci(program, abci, "abci-v"),
        "marenostrum5-full": lambda: study_split(
            program, "marenostrum5, 64 ranks a node", marenostrum,
            lambda row: is_fitted_pico_row(row) or row["ppn"] == "4", lambda row: row["ppn"] == "64"),
    }
    for name in sys.argv[3:] or studies:
        studies[name]()


if __name__ == "__main__":
    main()
