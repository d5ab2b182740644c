"""GraphML, as Cytoscape and igraph export it."""

from xml.etree.ElementTree import ParseError

from prognet.errors import InputError
from prognet.readers.files import open_bytes
from prognet.readers.input_file import Format, InputFile
from prognet.readers.tables import GenePairs

_NODE_LABELS = ("symbol", "gene", "display name", "name", "label", "shared name")


def _read(file: InputFile) -> GenePairs:
    import networkx as nx

    try:
        with open_bytes(file.path) as stream:
            graph = nx.read_graphml(stream)
    except (ParseError, nx.NetworkXError, KeyError, ValueError) as error:
        raise InputError(f"{file.path.name} is not complete GraphML ({error}). Export it again.") from error
    names = {}
    for node, attributes in graph.nodes(data=True):
        labels = {str(key).lower(): str(value).strip() for key, value in attributes.items()}
        names[node] = next(filter(None, map(labels.get, _NODE_LABELS)), node)
    return GenePairs([names[node] for edge in graph.edges() for node in edge])


FORMAT = Format("GraphML network", signature=b"<graphml", edges=_read, role="network", names=r"\.graphml\b")
