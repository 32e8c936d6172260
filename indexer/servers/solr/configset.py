"""The files that a collection is made from."""

from io import BytesIO
from xml.etree.ElementTree import indent, tostring
from zipfile import ZIP_DEFLATED, ZipFile

from indexer.servers.solr.analyzers import files
from indexer.servers.solr.schema import build_schema

# A hard commit starts a new transaction log, and opens no searcher, so it is cheap.
_SOLRCONFIG = """\
<config>
  <luceneMatchVersion>{lucene_version}</luceneMatchVersion>
  <codecFactory class="solr.SchemaCodecFactory"/>
  <statsCache class="org.apache.solr.search.stats.ExactStatsCache"/>
  <updateHandler class="solr.DirectUpdateHandler2">
    <updateLog/>
    <autoCommit>
      <maxTime>15000</maxTime>
      <maxSize>256m</maxSize>
      <openSearcher>false</openSearcher>
    </autoCommit>
    <autoSoftCommit><maxTime>60000</maxTime></autoSoftCommit>
  </updateHandler>
  <query>
    <filterCache size="512"/>
    <queryResultCache size="64"/>
    <enableLazyFieldLoading>true</enableLazyFieldLoading>
  </query>
  <requestDispatcher><httpCaching never304="true"/></requestDispatcher>
  <requestHandler name="/select" class="solr.SearchHandler">
    <lst name="defaults">
      <str name="df">full_body_lang_en</str>
      <str name="echoParams">none</str>
    </lst>
  </requestHandler>
  <updateRequestProcessorChain name="{chain}">
    <processor class="solr.LogUpdateProcessorFactory"/>
    <processor class="solr.DistributedUpdateProcessorFactory"/>
    <processor class="solr.RunUpdateProcessorFactory"/>
  </updateRequestProcessorChain>
</config>
"""


def configset_name(collection: str, identity: str) -> str:
    # By this ending, Solr deletes it together with its collection.
    return f"{collection}-{identity}.AUTOCREATED"


def update_chain(identity: str) -> str:
    """A write that names it is refused by a later collection of the same name."""
    return f"warcdex-{identity}"


def configset_zip(identity: str, lucene_version: str, with_extras: bool) -> bytes:
    config = _SOLRCONFIG.format(lucene_version=lucene_version, chain=update_chain(identity))
    schema = build_schema(identity, with_extras)
    indent(schema)
    packed = BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        archive.writestr("solrconfig.xml", config)
        archive.writestr("managed-schema.xml", tostring(schema, encoding="utf-8"))
        for name, text in files().items():
            archive.writestr(name, text)
    return packed.getvalue()
