"""A file on its way to a table, and what a format may do differently on that way."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from types import MappingProxyType
from typing import Literal, TypeVar

from prognet.readers.files import open_bytes
from prognet.readers.frames import as_frame
from prognet.readers.rows import Head, Layout, Row, all_rows, find_layout, frame_head, text_head
from prognet.readers.tables import GenePairs, GeneSet, InputTable, Matrix
from prognet.runtime.progress import Progress
from prognet.runtime.registry import defined_in

Role = Literal["clinical", "layer", "clinical and layer", "probes", "network", "gene sets", "unused"]
# A DataFrame or an AnnData for each path that is not to be looked for on disk.
Given = Mapping[Path, object]
NOTHING_GIVEN: Given = MappingProxyType({})

Step = TypeVar("Step")


@dataclass(frozen=True)
class Format:
    """A format sets the steps that it takes in its own way. The others are taken as for any table of text."""

    description: str
    # It is known by a pattern in the first bytes, or else by a test, which may use only earlier steps.
    signature: bytes = b""
    recognises: Callable[["InputFile"], bool] = lambda file: False

    # Step 1, from bytes: to a DataFrame or an AnnData, or to rows of text.
    load: Callable[["InputFile"], object] | None = None
    rows: Callable[["InputFile"], Head] | None = None
    # Step 2, from rows of text to their header.
    layout: Callable[[Head], Layout] | None = None
    # Step 3, to what the file is used as.
    table: Callable[["InputFile"], InputTable] | None = None
    matrix: Callable[["InputFile"], Matrix] | None = None
    edges: Callable[["InputFile"], GenePairs] | None = None
    gene_sets: Callable[[Path, list[Row]], list[GeneSet]] | None = None
    # Finds its file in a folder or an archive that is given as a layer.
    in_folder: Callable[[Path], Path] | None = None

    # For the card. Without a `role`, the cells tell it. `describe` gives one file's role and description.
    role: Role | None = None
    describe: Callable[["InputFile"], tuple[Role, str]] | None = None
    layer: str = ""
    # A pattern for the names of files that get this `role` unread.
    names: str = ""
    # Those of a folder's files that come with this format, and get no card.
    companions: Callable[[list[Path]], Iterable[Path]] = lambda files: ()


def formats() -> list[Format]:
    """Those with a signature first, since their files may not be text; then by the name of the module."""
    return sorted(defined_in("prognet.readers.formats", "FORMAT"), key=lambda each: not each.signature)


@dataclass(frozen=True, eq=False)
class InputFile:
    """Each step is taken when first needed. `as_layer` chooses an AnnData's values over its table."""

    path: Path
    progress: Progress = field(default_factory=Progress)
    given: Given = field(default_factory=dict)
    as_layer: bool = False
    keep_ids: bool = False
    mutation_classes: Collection[str] = ()

    @property
    def on_disk(self) -> bool:
        return self.path not in self.given

    def is_in(self, format: Format) -> bool:
        return bool(format.signature and re.search(format.signature, self.start)) or format.recognises(self)

    def reader(self, step: Callable[[Format], Step | None]) -> Step | None:
        """This step, of the first format that has it and that the file is in."""
        return next((own for each in formats() if (own := step(each)) and self.is_in(each)), None)

    @cached_property
    def start(self) -> bytes:
        if not self.on_disk:
            return b""
        with open_bytes(self.path) as stream:
            return stream.read(4096)

    @cached_property
    def held(self) -> object:
        """The data as an object in memory; None for rows of text."""
        if not self.on_disk:
            return self.given[self.path]
        load = self.reader(lambda each: each.load)
        return load and load(self)

    @cached_property
    def head(self) -> Head:
        if self.held is not None or not self.on_disk:
            return frame_head(self.path, as_frame(self.path, self.held, as_layer=self.as_layer))
        read = self.reader(lambda each: each.rows)
        return read(self) if read else text_head(self.path)

    @cached_property
    def layout(self) -> Layout:
        if self.head.frame is not None:
            return Layout(self.head.rows[0], 1, self.head.rows[1:])
        return (self.reader(lambda each: each.layout) or find_layout)(self.head)

    def rows(self, limit: int, start: int = 0) -> Iterator[Row]:
        """The rows that are not empty, of at most `limit` characters in all."""
        return filter(any, islice(all_rows(self.head, limit=limit, progress=self.progress), start, None))

    def columns(self, positions: Sequence[int]) -> Iterator[Row]:
        """Some columns of a long table, row by row; "" where a row is too short."""
        for row in self.rows(5_000_000_000, self.layout.start):
            yield [row[column] if column < len(row) else "" for column in positions]


def path_for(table: object, name: str, given: dict[Path, object]) -> Path:
    """A file's own path, or a made-up one under which a table in memory is added to those `given`."""
    if isinstance(table, str | os.PathLike):
        return Path(table).expanduser()
    # A table that is given twice holds both the clinical columns and a layer, as a file may.
    paths = (path for path, other in given.items() if other is table)
    path = next(paths, Path("<in memory>", str(len(given)), name))
    given[path] = table
    return path
