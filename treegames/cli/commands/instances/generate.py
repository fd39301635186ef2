"""`treegames reduce` and `generate`: instances whose answer, or whose true game, is known."""

from pathlib import Path
from typing import Annotated

import typer

from treegames.cli import console
from treegames.cli.options.common import AsJson, Seed
from treegames.cli.options.outputs import check_outputs, output_flag, output_folder, refuse_table
from treegames.core.errors import InputError, require_choice
from treegames.core.files import check_ours
from treegames.core.text import counted

_ANSWERS = {"yes": True, "no": False, "both": None}
_DEFAULT_SIZE = 12

Construction = Annotated[
    str,
    typer.Option(
        metavar="complete|paper|learning",
        help="complete leaves the parameters free; paper fixes them, as the supplement does; "
        "learning gives learn a known optimum.",
    ),
]


def reduce(
    graph: Annotated[
        str,
        typer.Argument(metavar="GRAPH", help="A graph file in any format below; - is stdin."),
    ],
    degree: Annotated[
        int, typer.Option(metavar="D", help="The most neighbours in the tree; 2 asks for a path.")
    ],
    output: Annotated[Path, output_flag("The instance to write (JSON).")],
    construction: Construction = "complete",
    graph_format: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="NAME",
            show_default="by its content",
            help="dimacs, hcp, steinlib, metis, edges, adjlist, graphml or graph6.",
        ),
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The text's encoding, such as cp1251.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Turn a graph into an instance that is separable just if it has a tree of that degree."""
    from treegames.instances.graphs.reading import read_graph
    from treegames.instances.instance_file import save_instance
    from treegames.reductions.constructions import reduce_graph
    from treegames.reductions.learning import learning_bound

    check_outputs(output, inputs=[graph])
    source = read_graph(graph, format=graph_format, encoding=encoding)
    instance = reduce_graph(source, degree, construction=construction)
    save_instance(instance, output)
    data, edges = instance.data, source.number_of_edges()
    strategies = len(data.strategies[0])
    optimum = learning_bound(source, True) if construction == "learning" else None
    summary = {
        "output": str(output),
        "construction": construction,
        "degree": degree,
        "vertices": data.n_players,
        "graph_edges": edges,
        "players": data.players,
        "strategies_per_player": strategies,
        "observations": data.n_rows,
        "optimum_if_yes": optimum,
        "data_checksum": data.checksum,
    }
    lines = [
        f"Graph: vertices {data.n_players:,}, edges {edges:,}, degree at most {degree}",
        f"Wrote {output}: {construction} construction, players {data.n_players:,}, "
        f"strategies {strategies:,}, rows {data.n_rows:,}",
    ]
    if optimum is not None:
        lines += [f"Its optimum is {optimum:g} if there is such a tree, and else at least 2 more."]
    console.answer(as_json, summary, *lines)


def hardness(
    output: Annotated[Path, output_flag("Where to write the suite.", "FOLDER")],
    family: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            show_default="all but necklace",
            help="planted, separator, threshold, petersen, snark, grid, bipartite or necklace. "
            "Repeatable.",
        ),
    ] = None,
    size: Annotated[
        list[int] | None,
        typer.Option(
            metavar="N", show_default=str(_DEFAULT_SIZE), help="Vertices to aim at. Repeatable."
        ),
    ] = None,
    degree: Annotated[int, typer.Option(metavar="D", help="The degree bound.")] = 2,
    answer: Annotated[
        str, typer.Option(metavar="yes|no|both", help="Which answers to make instances for.")
    ] = "both",
    count: Annotated[int, typer.Option(min=1, help="Instances of each kind.")] = 1,
    ladder: Annotated[
        bool, typer.Option("--ladder", help="The measured ladder, from trivial to unsolved.")
    ] = False,
    graphs: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Your own graph files, for the families.")
    ] = None,
    time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", help="To settle each of your own graphs.")
    ] = 60.0,
    construction: Construction = "complete",
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Write hard instances, and a manifest with their checksums, answers and witnesses."""
    from treegames.reductions import family_suite, graph_suite, named_suite, write_suite
    from treegames.reductions.constructions import CONSTRUCTIONS
    from treegames.reductions.families import SMALL_FAMILIES
    from treegames.reductions.manifest import MANIFEST_NAME

    require_choice("answer", answer, _ANSWERS)
    require_choice("construction", construction, CONSTRUCTIONS)
    if ladder and (family or size or (degree, answer, count) != (2, "both", 1)):
        raise InputError("--ladder is a fixed recipe; it takes only --seed and --construction")
    if graphs and (ladder or family or size or (answer, count, seed) != ("both", 1, 0)):
        raise InputError("--graphs takes only --degree, --time-limit and --construction")
    if graphs and output.resolve() == graphs.resolve():
        raise InputError(f"the suite would be read as graphs next time; write it outside {graphs}")
    with output_folder(output, MANIFEST_NAME):
        if graphs:
            cases = graph_suite(graphs, degree, time_limit=time_limit, construction=construction)
        elif ladder:
            cases = named_suite("ladder", seed)
        else:
            cases = family_suite(
                [name.strip() for names in family or SMALL_FAMILIES for name in names.split(",")],
                size or [_DEFAULT_SIZE],
                degree=degree,
                answer=_ANSWERS[answer],
                count=count,
                seed=seed,
            )
        manifest = write_suite(cases, output, construction=construction)
    if as_json:
        console.print_json(manifest | {"manifest": str(output / MANIFEST_NAME)})
        return
    new, words = {case.name for case in cases}, {True: "yes", False: "no", None: "unknown"}
    entries = [one for one in manifest["instances"] if one["name"] in new]
    rows = []
    for one in entries:
        known = words[one["answer"]]
        if construction == "learning":
            known += f": optimum {'' if one['answer'] else 'at least '}{one['lower_bound']:g}"
        rows.append((one["name"], one["edges"], known, one["reason"]))
    console.print_table(("instance", "edges", "answer", "why"), rows, align="lrll")
    console.say(f"Wrote these, their graphs and {MANIFEST_NAME} to {output}.")
    if earlier := len(manifest["instances"]) - len(entries):
        console.say(f"The manifest keeps {counted(earlier, 'earlier instance')} too.")


def synthetic(
    output: Annotated[Path, output_flag("The instance to write (JSON).")],
    players: Annotated[int, typer.Option(min=2, help="The number of players.")] = 6,
    samples: Annotated[
        int, typer.Option(min=1, help="Equilibria to draw, before the margin filter.")
    ] = 100,
    shape: Annotated[
        str, typer.Option(metavar="chain|star|random", help="The true tree.")
    ] = "chain",
    strategies: Annotated[int, typer.Option(min=2, help="Strategies of each player.")] = 2,
    context_range: Annotated[
        float, typer.Option(help="Contexts are uniform within ± this; less lets edges decide more.")
    ] = 10.0,
    margin: Annotated[
        float | None,
        typer.Option(show_default="1/players", help="Keep samples that beat deviations by this."),
    ] = None,
    truth: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", show_default="NAME.truth.json", help="Where to save the true game."
        ),
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Draw a random tree game and equilibria of it, and save both."""
    from treegames.instances.instance_file import Instance, save_instance
    from treegames.instances.synthetic import GAME_FORMAT, generate_synthetic, save_game

    check_outputs(output, inputs=[])
    if truth is None:
        truth = output.with_suffix(".truth.json")
        check_ours(truth, GAME_FORMAT.mark, "name the true game's file with --truth")
    check_outputs(truth, inputs=[output])
    refuse_table(output, "contexts")
    drawn = generate_synthetic(
        players,
        samples,
        shape,
        seed,
        strategies=strategies,
        context_range=context_range,
        margin=margin,
    )
    save_instance(Instance(drawn.data, meta={"family": "synthetic", **drawn.recipe}), output)
    save_game(drawn.game, truth)
    console.note(*drawn.data.source.notes)
    summary = {"output": str(output), "truth": str(truth), "recipe": drawn.recipe}
    console.answer(
        as_json,
        summary | {"observations": drawn.data.n_rows, "edges": drawn.game.edges},
        f"Wrote {drawn.data.n_rows:,} rows of {players:,} players to {output}.",
        f"Wrote the true game to {truth}.",
    )
