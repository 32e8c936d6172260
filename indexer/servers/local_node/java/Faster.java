package warcdex;

import java.io.Reader;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.lucene.codecs.Codec;
import org.opensearch.analysis.common.CommonAnalysisModulePlugin;
import org.opensearch.index.IndexSettings;
import org.opensearch.index.analysis.CharFilterFactory;
import org.opensearch.index.analysis.NormalizingCharFilterFactory;
import org.opensearch.index.codec.CodecService;
import org.opensearch.index.codec.CodecServiceFactory;
import org.opensearch.indices.analysis.AnalysisModule.AnalysisProvider;
import org.opensearch.plugins.AnalysisPlugin;
import org.opensearch.plugins.EnginePlugin;

/**
 * OpenSearch's analysis module, with faster forms of two steps of indexing. Their names and results
 * stay the same, so no index depends on this plugin.
 */
public class Faster extends CommonAnalysisModulePlugin implements EnginePlugin {
    @Override
    public Map<String, AnalysisProvider<CharFilterFactory>> getCharFilters() {
        var filters = new HashMap<>(super.getCharFilters());
        var usual = filters.get("mapping");
        filters.put("mapping", AnalysisPlugin.requiresAnalysisSettings(
            (index, environment, name, settings) -> {
                var rules = settings.hasValue("mappings_path")
                    ? null : Respelling.Rules.of(settings.getAsList("mappings"));
                return rules == null
                    ? usual.get(index, environment, name, settings) : new Factory(name, rules);
            }));
        return filters;
    }

    @Override
    public Optional<CodecServiceFactory> getCustomCodecServiceFactory(IndexSettings index) {
        // Only one plugin may give an index its codecs.
        if (index.getSettings().getAsBoolean("index.knn", false)) return Optional.empty();
        return Optional.of(given -> new CodecService(
                given.getMapperService(), given.getIndexSettings(), given.getLogger(),
                given.getAdditionalCodecs()) {
            @Override
            public Codec codec(String name) { return new NormsInMemory(super.codec(name)); }
        });
    }

    private record Factory(String name, Respelling.Rules rules)
            implements NormalizingCharFilterFactory {
        public Reader create(Reader text) { return new Respelling(rules, text); }
    }
}
