"""Figures from papers, which stand apart from measured ones."""

from czbench.plugins.registry import Registry
from czbench.reports.layout import Table, title_of
from czbench.reports.row import Row


def published(row: Row, registry: Registry) -> Table | None:
    plugins = [one.target for one in registry.of_kind("dataset") if one.name == row.dataset_name]
    body = [
        [
            one.system,
            title_of(one.metric),
            f"{100 * one.score:.2f}".removesuffix("0"),
            one.protocol,
            one.source,
        ]
        for plugin in plugins
        for one in plugin.published_scores
    ]
    note = "czbench did not measure these. Their protocols differ from the one above."
    header = ["System", "Metric", "Score", "Protocol", "Source"]
    return Table("Published figures", header, body, [note]) if body else None
