"""Everything a run exports: summary, tables, workbook, figures and the PDF."""
