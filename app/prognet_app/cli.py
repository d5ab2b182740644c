"""The `prognet` command. Each command imports what it needs, so that the window opens quickly."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from prognet.errors import InputError
from prognet_app import terminal
from prognet_app.libraries import loading_libraries

app = typer.Typer(
    help="Find the gene subnetworks that predict survival, and learn whether the finding is real. "
    "With no command, or only a study or project file, the window opens.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Study = Annotated[Path, typer.Argument(help="A study file (TOML).")]
Folder = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the outputs.")]
Threads = Annotated[int | None, typer.Option(min=1, help="How many threads to use; by default all cores.")]


class Scale(StrEnum):
    AUTO = "auto"
    TRAINING = "training"
    OWN = "own"


def _show_version(asked: bool) -> None:
    if asked:
        from prognet import __version__

        print(f"Prognet {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command("open")
def open_(file: Annotated[Path | None, typer.Argument(help="A study or project file.")] = None) -> None:
    """Open the window."""
    if file and not file.exists():
        raise InputError(f"{file} is neither a file nor a command. See prognet --help for the commands.")
    from prognet_app.launch import open_window

    raise typer.Exit(open_window(file))


@app.command()
def example(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    simulated: Annotated[
        bool, typer.Option("--simulated", help="Three simulated layers, not real patients.")
    ] = False,
) -> None:
    """Write the built-in example as ordinary files, with a study file."""
    from prognet.datasets.example import write_example

    print(write_example(folder, simulated=simulated))


@app.command()
def check(study: Study, as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Read and join a study's data and say what was found, without analysing."""
    with loading_libraries():
        from prognet.readers.study_file import read_study
        from prognet.study.check import check_study

    with terminal.progress_bar() as progress:
        found = check_study(read_study(study), progress)
    print(json.dumps(found, indent=2) if as_json else terminal.describe_check(found))


@app.command()
def run(
    study: Study,
    out: Folder,
    no_report: Annotated[
        bool, typer.Option("--no-report", help="Leave out the figures and the PDF.")
    ] = False,
    threads: Threads = None,
) -> None:
    """Run the whole analysis."""
    with loading_libraries():
        from prognet import analyse
        from prognet.runtime.parallel import using_threads
        from prognet.runtime.staging import check_output_folder

    check_output_folder(out)
    with terminal.progress_bar() as progress, using_threads(threads):
        result = analyse(study, progress=progress)
        result.export(out, report=not no_report, progress=progress)
    print(result, f"The outputs are in {out}.", sep="\n\n")


@app.command()
def report(
    project_file: Annotated[Path, typer.Argument(metavar="PROJECT", help="A .prognet file.")],
    out: Folder,
    run_name: Annotated[str | None, typer.Option("--run", help="Which run; by default the latest.")] = None,
) -> None:
    """Write a saved project's outputs again, with no source files and no recomputation."""
    with loading_libraries():
        from prognet import open_project

    with terminal.progress_bar() as progress:
        open_project(project_file, run_name, progress=progress).export(out, progress=progress)
    print(f"The outputs are in {out}.")


@app.command()
def score(
    signature: Annotated[Path, typer.Argument(help="A signature.json.")],
    layer: Annotated[
        list[str], typer.Option(metavar="NAME=FILE", help="An omics file; once for each layer.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The TSV to write.")],
    clinical: Annotated[
        Path | None, typer.Option(help="The patients' covariates, for a combined score.")
    ] = None,
    probes: Annotated[
        list[str] | None, typer.Option(metavar="NAME=FILE", help="A layer's probe table.")
    ] = None,
    scale: Annotated[
        Scale, typer.Option(help="Which scaling to use; by default the values decide.")
    ] = Scale.AUTO,
    cohort: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Of several training cohorts, the one to give risks for."),
    ] = None,
) -> None:
    """Score new patients, whose outcomes need not be known."""
    with loading_libraries():
        from prognet.runtime.atomic import atomic_write
        from prognet.signature.file import read_signature
        from prognet.study.score import score_files

    layers, tables = _named_files("--layer", layer), _named_files("--probes", probes or [])
    if any(path and path.resolve() == out.resolve() for path in (signature, clinical, *layers.values())):
        raise InputError(f"{out} is one of the input files. Give --out another name.")
    with terminal.progress_bar() as progress:
        scored = score_files(
            read_signature(signature),
            layers,
            clinical=clinical,
            probes=tables,
            scale=scale.value,
            cohort=cohort,
            progress=progress,
        )
    with atomic_write(out) as file:
        scored.table.to_csv(file, sep="\t", index=False, na_rep="NA")
    print(*scored.notes, sep="\n", file=sys.stderr)
    print(f"The scores are in {out}.")


@app.command()
def diffuse(
    network: Annotated[str, typer.Option(metavar="NET", help="A built-in network's name, or a file.")],
    heat: Annotated[Path, typer.Option(metavar="FILE", help="A table of genes and their scores.")],
    out: Folder,
    beta: Annotated[
        str | None, typer.Option(metavar="B", help='The restart probability, or "balanced".')
    ] = None,
    delta: Annotated[
        float | None, typer.Option(help="The threshold; by default from rewired networks.")
    ] = None,
    min_size: Annotated[int, typer.Option(min=1, help="The fewest genes in a subnetwork.")] = 2,
    keep_ids: Annotated[bool, typer.Option("--keep-ids", help="Leave gene names as they are.")] = False,
    rewired_networks: Annotated[int, typer.Option(min=1, max=1000)] = 100,
    heat_permutations: Annotated[int, typer.Option(min=1)] = 100,
    seed: Annotated[int, typer.Option(min=0)] = 1,
    threads: Threads = None,
) -> None:
    """Run HotNet2 on your own gene scores."""
    with loading_libraries():
        from prognet.runtime.parallel import using_threads
        from prognet.settings.analysis import DEFAULT_BETA
        from prognet.study.diffuse import diffuse_files

    try:
        restart = None if beta == "balanced" else float(beta or DEFAULT_BETA)
    except ValueError as error:
        raise InputError(
            f'--beta is "{beta}". Give a number such as {DEFAULT_BETA}, or "balanced".'
        ) from error
    with terminal.progress_bar() as progress, using_threads(threads):
        summary = diffuse_files(
            network,
            heat,
            out,
            beta="balanced" if restart is None else restart,
            delta=delta,
            min_size=min_size,
            keep_ids=keep_ids,
            rewired_networks=rewired_networks,
            heat_permutations=heat_permutations,
            seed=seed,
            progress=progress,
        )
    print(*summary["notes"], summary["conclusion"], f"The outputs are in {out}.", sep="\n")


def _named_files(option: str, given: list[str]) -> dict[str, Path]:
    files = {}
    for text in given:
        name, _, path = text.partition("=")
        if not (name and path) or name in files:
            raise InputError(
                f'{option} "{text}": give each layer once, as NAME=FILE, such as mrna=expression.tsv.'
            )
        files[name] = Path(path).expanduser()
    return files


def main(arguments: list[str] | None = None) -> None:
    """Exits with 0 on success, and with 2 and one message on bad input."""
    arguments = sys.argv[1:] if arguments is None else arguments
    commands = {
        command.name or getattr(command.callback, "__name__", "") for command in app.registered_commands
    }
    if not arguments or not (arguments[0] in commands or arguments[0].startswith("-")):
        arguments = ["open", *arguments]
    try:
        app(arguments, prog_name="prognet")
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        path = error.filename2 or error.filename or "A file"
        _fail(f"{path}: {error.strerror}. Check the path and its permissions.")


def _fail(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)
