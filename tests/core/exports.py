"""Reading exported files back."""

import io
from dataclasses import replace
from xml.etree import ElementTree

import pandas as pd
from pandas.io.parsers import TextParser
from pypdf import PdfReader
from python_calamine import CalamineWorkbook

from prognet.project.model import Project, Run

AWKWARD = ["=1+1", "<b>x</b>", "$x_1$", "#let a", "../x", '*a* @b "c" \\']


def svg_texts(svg):
    return ["".join(text.itertext()) for text in ElementTree.fromstring(svg).findall(".//{*}text")]


def pdf_pages(content, most=None):
    return [page.extract_text() for page in PdfReader(io.BytesIO(content)).pages[:most]]


def squeezed(text):
    """Without the spaces and line breaks that typesetting moves around."""
    return "".join(text.split())


def read_table(path):
    return pd.read_csv(path, sep="\t", float_precision="round_trip")


def read_sheets(path):
    with CalamineWorkbook.from_path(path) as book:
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}
        return {name: TextParser(sheet.to_python(), header=0).read() for name, sheet in sheets.items()}


def as_project(result, **run):
    made = Run("Run 1", result, **run)
    return made, Project(result.settings, result.cohorts, (made,))


def awkwardly_named(cohort, name):
    """The cohort with markup and paths for its own name, a layer's, a covariate's and its levels."""
    layers = {"../$x_1$": replace(cohort.layers["mrna"], name="../$x_1$")}
    stage = cohort.clinical["stage"].cat.rename_categories(lambda level: f"=SUM({level})")
    clinical = cohort.clinical.assign(stage=stage).rename(columns={"stage": "<b>x</b>"})
    return replace(cohort, name=name, layers=layers, gene_flow={}, clinical=clinical, endpoint="#let *a* = 1")
