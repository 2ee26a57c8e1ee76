"""Tables and figures in sections, written as one HTML page or as a folder of CSV, LaTeX and PDF files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from morphset.evaluation.reports.figures import Figure
from morphset.evaluation.reports.pages import data_uri, render_page
from morphset.evaluation.reports.tables import ResultTable, latex_text
from morphset.manifests.protocols.specs import slug

LATEX_FILE = "report.tex"


@dataclass(frozen=True)
class Section:
    name: str
    """Goes in front of the names of its files."""
    title: str
    summary: str = ""
    notes: Sequence[str] = ()
    tables: Sequence[ResultTable] = ()
    figures: dict[str, Figure] = field(default_factory=dict)
    """By the name of each file."""

    def file_stem(self, name: str) -> str:
        return f"{self.name}-{name}" if self.name else name


@dataclass(frozen=True)
class Document:
    title: str
    provenance: str
    sections: Sequence[Section]

    def page(self) -> str:
        return render_page("results.html", document=self, svg=lambda figure: data_uri(figure.svg(), "svg+xml"))

    def files(self) -> Iterator[tuple[str, str | bytes]]:
        """(name, content). The last is a LaTeX document that shows all the others."""
        for section in self.sections:
            for table in section.tables:
                stem = section.file_stem(table.name)
                yield f"{stem}.csv", table.csv()
                yield f"{stem}.tex", table.latex(label=stem)
            for name, figure in section.figures.items():
                yield f"{section.file_stem(name)}.pdf", figure.pdf()
        yield LATEX_FILE, self._latex()

    def _latex(self) -> str:
        lines = [
            r"\documentclass{article}",
            r"\usepackage[margin=15mm,includefoot]{geometry}",
            r"\usepackage{booktabs,graphicx}",
            r"\setlength{\belowcaptionskip}{4pt}",
            "% Here the tables stay in order, and do not float.",
            r"\makeatletter",
            r"\renewenvironment{table*}{\par\bigskip\minipage{\linewidth}\def\@captype{table}}{\endminipage\par}",
            r"\makeatother",
            r"\begin{document}\raggedright",
            rf"\section*{{{latex_text(self.title)}}}",
            latex_text(self.provenance),
        ]
        for section in self.sections:
            lines += ["", rf"\subsection*{{{latex_text(section.title)}}}"]
            lines += [latex_text(text) + "\n" for text in (section.summary, *section.notes) if text]
            lines += [rf"\input{{{section.file_stem(table.name)}.tex}}" for table in section.tables]
            lines.append(r"\clearpage")
            for name, figure in section.figures.items():
                lines += [
                    r"\begin{minipage}[t]{0.48\linewidth}\centering\footnotesize\vspace{4mm}",
                    rf"\includegraphics[width=\linewidth,height=0.8\textheight,keepaspectratio]{{{section.file_stem(name)}.pdf}}\par",
                    latex_text(figure.caption),
                    r"\end{minipage}",
                ]
            lines.append(r"\clearpage")
        return "\n".join([*lines, r"\end{document}", ""])


def file_names(names: Sequence[str]) -> list[str]:
    """For each name a distinct one that is safe as a file's name and in LaTeX."""
    safe: list[str] = []
    for name in names:
        stem = slug(name[-60:]) or "unnamed"
        choices = (stem, *(f"{stem}-{number}" for number in range(2, len(safe) + 2)))
        safe.append(next(choice for choice in choices if choice not in safe))
    return safe
