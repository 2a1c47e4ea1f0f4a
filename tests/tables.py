"""Count tables and worklists in each format, made as spreadsheets store them."""

import io
import zipfile
from xml.sax.saxutils import escape

import openpyxl
import xlwt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

ODS = """<?xml version="1.0" encoding="UTF-8"?>
<office:document-content xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
 xmlns:style="urn:oasis:names:tc:opendocument:xmlns:style:1.0"
 xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"
 xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"><office:automatic-styles>
<style:style style:name="T1" style:family="text">
<style:text-properties style:text-position="super 58%"/></style:style></office:automatic-styles>
<office:body><office:spreadsheet><table:table table:name="Sheet1">{}</table:table>
</office:spreadsheet></office:body></office:document-content>"""
MANIFEST = (
    '<manifest:manifest xmlns:manifest="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0"/>'
)


def xlsx(rows, merges=()):
    """A cell that is a pair has its second part raised. A merge is (top, bottom, left, right)."""
    book, file = openpyxl.Workbook(), io.BytesIO()
    raised = InlineFont(vertAlign="superscript")
    for row in rows:
        book.active.append(
            [CellRichText(c[0], TextBlock(raised, c[1])) if type(c) is tuple else c for c in row]
        )
    for top, bottom, left, right in merges:
        book.active.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    book.save(file)
    return file.getvalue()


def xls(rows, merges=()):
    book, file, raised = xlwt.Workbook(), io.BytesIO(), xlwt.easyfont("escapement superscript")
    sheet = book.add_sheet("Sheet1", cell_overwrite_ok=True)
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            if type(cell) is tuple:
                sheet.write_rich_text(y, x, [cell[0], (cell[1], raised)])
            elif cell is not None:
                sheet.write(y, x, cell)
    for merge in merges:
        sheet.merge(*merge)
    book.save(file)
    return file.getvalue()


def ods(rows, merges=()):
    spans = {
        (top, left): f' table:number-rows-spanned="{bottom - top + 1}"'
        f' table:number-columns-spanned="{right - left + 1}"'
        for top, bottom, left, right in merges
    }

    def cell(value, span):
        if value is None:
            return "<table:covered-table-cell/>"
        if isinstance(value, int | float):
            return f'<table:table-cell office:value-type="float" office:value="{value}"{span}/>'
        if type(value) is tuple:
            text = '{}<text:span text:style-name="T1">{}</text:span>'.format(*value)
        else:
            text = escape(value)
        start = f'<table:table-cell office:value-type="string"{span}>'
        return f"{start}<text:p>{text}</text:p></table:table-cell>"

    lines = (
        "".join(cell(value, spans.get((y, x), "")) for x, value in enumerate(row))
        for y, row in enumerate(rows)
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", MANIFEST)
        body = "".join(f"<table:table-row>{line}</table:table-row>" for line in lines)
        archive.writestr("content.xml", ODS.format(body))
    return file.getvalue()
