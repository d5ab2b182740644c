"""Lines of the import summary."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """`file` is the name of a file, or of several joined tables."""

    file: str
    text: str
    column: str = ""

    def __str__(self) -> str:
        return (
            f'{self.file}, column "{self.column}": {self.text}'
            if self.column
            else f"{self.file}: {self.text}"
        )
