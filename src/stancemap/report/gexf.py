"""Export of the repost network as GEXF, for Gephi."""

from collections.abc import Hashable, Mapping
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import pandas as pd

from stancemap.report.chart import strip_control_characters
from stancemap.report.findings import Findings

_NODE_ATTRIBUTES = {
    "authors": "long",
    "posts": "long",
    "liberal_share": "double",
    "self_reposts": "double",
}


def render_gexf(findings: Findings) -> str:
    """Return GEXF 1.2 with a node per community and an edge from reposter to reposted."""
    root = Element("gexf", xmlns="http://www.gexf.net/1.2draft", version="1.2")
    meta = SubElement(root, "meta")
    SubElement(meta, "creator").text = "stancemap"
    SubElement(meta, "description").text = "Reposts between communities" + (
        " (synthetic data)" if findings.is_synthetic else ""
    )
    graph = SubElement(root, "graph", defaultedgetype="directed")
    for kind, attributes in (("node", _NODE_ATTRIBUTES), ("edge", {"reposts": "long"})):
        declared = SubElement(graph, "attributes", {"class": kind})
        for name, type_ in attributes.items():
            SubElement(declared, "attribute", id=name, title=name, type=type_)
    nodes, edges = SubElement(graph, "nodes"), SubElement(graph, "edges")
    communities = findings.communities.set_index("community")
    names = communities["name"].fillna("")
    communities = communities.assign(self_reposts=findings.self_reposts)
    for number, values in zip(
        communities.index, communities[list(_NODE_ATTRIBUTES)].to_dict("records"), strict=True
    ):
        label = strip_control_characters(f"{number} · {names[number]}")
        _append_attribute_values(SubElement(nodes, "node", id=str(number), label=label), values)
    # A community with no reposts has a placeholder self-loop with reposts = 0: omit it.
    for row in findings.network[findings.network["reposts"] > 0].to_dict("records"):
        attributes_by_name = {name: str(row[name]) for name in ("source", "target", "weight")}
        edge = SubElement(edges, "edge", attributes_by_name, id=f"{row['source']}-{row['target']}")
        _append_attribute_values(edge, {"reposts": row["reposts"]})
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _append_attribute_values(element: Element, values: Mapping[Hashable, object]) -> None:
    container = SubElement(element, "attvalues")
    for name, value in pd.Series(values, dtype=object).dropna().items():
        SubElement(container, "attvalue", {"for": str(name), "value": str(value)})
