"""The requests of one search to a collection."""

from dataclasses import replace
from typing import Any

from indexer.servers.solr.collection import Collection
from indexer.servers.solr.server import Parameters


class Exchange:
    """It is partial if the answer to any of them is. The topics of a run share it, from threads."""

    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        self.partial = False
        self.is_sharded = True
        """Until an answer shows otherwise."""

    def select(self, parameters: Parameters) -> Any:
        """With the parameter `collection`, it goes to some of those behind an alias."""
        # The one that takes the request must know its fields too.
        first = str(parameters.get("collection", self.collection.name)).partition(",")[0]
        asked = replace(self.collection, name=first)
        # Like the other servers, Solr then answers from the index shards that it has.
        answer = asked.select({**parameters, "shards.tolerant": "true"})
        if answer["responseHeader"].get("partialResults"):
            self.partial = True
        if "shards.info" in parameters:
            self.is_sharded = len(answer.get("shards.info", ())) > 1
        return answer

    def declared(self, *fields: str) -> set[str]:
        """Those that the schema has. Solr refuses a query for any other."""
        path = f"{self.collection.name}/schema/fields"
        found = self.collection.server.get(path, {"fl": ",".join(fields)})["fields"]
        return {one["name"] for one in found}
