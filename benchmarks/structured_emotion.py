"""The emotion intensity table of Fathony et al. (2018), on the authors' 20 splits.

Each cell is the mean test loss. λ is chosen for each cell on a 70/30 cut of the first training
set. A star marks the best of a row, and those not significantly worse (Wilcoxon, 5%).
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import structured_study as study
from scipy import io, sparse, stats

from treegames.cli import console
from treegames.structured import AGM, CRF, SSVM, Example

EMOTIONS, LABELS, TRAINING_SIZE = 6, [1, 2, 3], 120
GRID = (1e-1, 1e-2, 1e-3, 1e-4, 1e-5)
METHODS = ("AGM", "CRF", "SSVM", "CRF-MBR")
PUBLISHED = {
    ("zero_one", "equal"): (0.34, 0.32, 0.37),
    ("absolute", "equal"): (0.33, 0.34, 0.40),
    ("squared", "equal"): (0.38, 0.38, 0.40),
    ("zero_one", "rising"): (0.28, 0.32, 0.29),
    ("absolute", "rising"): (0.29, 0.36, 0.29),
    ("squared", "rising"): (0.36, 0.40, 0.33),
}


def in_block(features: np.ndarray, emotion: int) -> sparse.csr_array:
    """[features, 1] in the columns of one emotion."""
    rows = np.column_stack([features, np.ones(len(features))])
    return sparse.csr_array(np.kron(np.eye(EMOTIONS)[emotion - 1], rows))


def load(folder: Path) -> tuple[dict[str, list[Example]], list[np.ndarray]]:
    """The chains under each weighting of their frames, and their labels."""
    chains: dict[str, list[Example]] = {"equal": [], "rising": []}
    sequences = io.loadmat(folder / "ck.mat", simplify_cells=True)["data"]
    for sequence in sequences:
        frames, emotion = sequence["X"].T, int(np.ravel(sequence["Y"])[0])
        motion = in_block(np.abs(np.diff(frames, axis=0)), emotion)
        chain = Example(in_block(frames, emotion), edge_features=motion)
        position = np.arange(1, len(frames) + 1)
        chains["equal"].append(replace(chain, weights=np.full(len(frames), 1 / len(frames))))
        chains["rising"].append(replace(chain, weights=position / position.sum()))
    return chains, [sequence["H"].astype(int) for sequence in sequences]


@dataclass
class Study:
    chains: dict[str, list[Example]]
    labels: list[np.ndarray]
    cuts: dict[str, tuple[np.ndarray, np.ndarray]]
    ledger: study.Ledger
    epochs: int

    def part(self, weighting: str, chosen: np.ndarray) -> tuple[list, list]:
        return [self.chains[weighting][i] for i in chosen], [self.labels[i] for i in chosen]

    def scores(self, method: str, loss: str, weighting: str, l2: float, cut: str) -> dict:
        """The held-out loss and the training gap of one fit."""
        train, test = self.cuts[cut]
        shared = {"l2": l2, "labels": LABELS, "fit_intercept": False}

        def margin_fit() -> dict:
            estimator = AGM if method == "AGM" else SSVM
            model = estimator(loss, tol=0.01, max_iter=self.epochs, **shared)
            model.fit(*self.part(weighting, train))
            return {"loss": model.mean_loss(*self.part(weighting, test)), "gap": model.gap_}

        def crf_fit() -> dict:  # one fit serves every row, since training ignores the loss
            model = CRF(tol=0.01, max_iter=self.epochs, **shared).fit(*self.part("equal", train))
            return {"gap": model.gap_} | {
                f"{name} {row}": study.variant(model, loss=row[0], decoder=decoder).mean_loss(
                    *self.part(row[1], test)
                )
                for name, decoder in (("CRF", "map"), ("CRF-MBR", "mbr"))
                for row in PUBLISHED
            }

        if method in ("AGM", "SSVM"):
            return self.ledger.recall((method, loss, weighting, l2, cut, self.epochs), margin_fit)
        found = self.ledger.recall(("CRF", l2, cut, self.epochs), crf_fit)
        return {"loss": found[f"{method} {loss, weighting}"], "gap": found["gap"]}


def main() -> None:
    parser = study.options(__doc__, epochs=200)
    parser.add_argument("--splits", type=int, default=20, help="use only the first so many")
    parser.add_argument("--l2", type=float, nargs="+", default=GRID, help="the grid of λ")
    arguments = parser.parse_args()
    folder = arguments.data / "data/chains"
    orders = np.loadtxt(folder / "ck_splits.csv", delimiter=",", dtype=int) - 1
    splits = {f"split {n}": np.split(order, [TRAINING_SIZE]) for n, order in enumerate(orders, 1)}
    cuts = splits | {"validation": np.split(splits["split 1"][0], [TRAINING_SIZE * 7 // 10])}
    run = Study(*load(folder), cuts, study.Ledger(arguments.keep), arguments.epochs)

    table, details, means = [], [], []
    for row, published in PUBLISHED.items():
        losses = []
        for method in METHODS:
            tried = {l2: run.scores(method, *row, l2, "validation")["loss"] for l2 in arguments.l2}
            l2 = min(tried, key=tried.__getitem__)
            found = [run.scores(method, *row, l2, cut) for cut in list(splits)[: arguments.splits]]
            losses.append([scores["loss"] for scores in found])
            gap, spread = np.median([scores["gap"] for scores in found]), stats.sem(losses[-1])
            details.append((*row, method, f"{l2:g}", f"{gap:.1%}", f"{spread:.3f}"))
            console.note(f"{', '.join(row)}, {method}: {np.mean(losses[-1]):.3f}")
        means.append(np.mean(losses, axis=1))
        marks = study.stars(np.array(losses))
        ours = [f"{mean:.3f}{mark}" for mean, mark in zip(means[-1], marks, strict=True)]
        table.append((*row, *ours, *(f"{figure:.2f}" for figure in published)))
    averages = (*np.mean(means, axis=0), *np.mean(list(PUBLISHED.values()), axis=0))
    table.append(("average", "", *(f"{average:.3f}" for average in averages)))
    theirs = [f"published {method}" for method in METHODS[:3]]
    console.print_table(("loss", "weights", "method", "λ", "median gap", "standard error"), details)
    console.print_table(("loss", "weights", *METHODS, *theirs), table)


if __name__ == "__main__":
    main()
